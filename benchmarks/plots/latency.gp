# gnuplot -c latency.gp DATA: round trips by percentile. The first heading is the title, and the others name the curves.
stats ARG1 skip 1 nooutput
load 'style.gp'
set title system("head -1 '".ARG1."' | cut -f1")
set xlabel 'Percentile'
set xtics ('50' 2, '90' 10, '99' 100, '99.9' 1000, '99.99' 10000)
set logscale x
set xrange [1.6:12500]
set ytics ('100 ns' 1e2, '300 ns' 3e2, '1 µs' 1e3, '3 µs' 3e3, '10 µs' 1e4, '100 µs' 1e5, '1 ms' 1e6, '10 ms' 1e7)
plot for [curve=2:STATS_columns] ARG1 using (100 / (100 - $1)):curve with linespoints title columnheader(curve)
