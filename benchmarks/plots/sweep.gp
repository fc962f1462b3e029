# gnuplot -c sweep.gp 'DATA...': throughput by size, a curve for each file, in a band from the lowest run to the highest.
load 'style.gp'
set title 'Streaming to a receiver that reads each message'
set xlabel 'Message size'
set logscale x 2
set xrange [6:2.2e7]
set xtics ('8 B' 8, '64 B' 64, '512 B' 512, '4 KiB' 2**12, '32 KiB' 2**15, '256 KiB' 2**18, '2 MiB' 2**21, '16 MiB' 2**24)
set format y '%.0s %cB/s'
set key bottom right
set style fill transparent solid 0.15 noborder
plot for [i=1:words(ARG1)] word(ARG1, i) skip 1 using 1:3:4 with filledcurves linetype i notitle, \
     for [i=1:words(ARG1)] word(ARG1, i) using 1:2 with linespoints linetype i pointsize 0.7 title columnheader(2)
