# What the plots share. The colours stay apart for colour-blind readers, and so do the points.
set terminal pngcairo size 760,420 font 'sans,10' noenhanced
set datafile separator tab
set linetype 1 linecolor '#0072b2' linewidth 2.5 pointtype 7
set linetype 2 linecolor '#d55e00' linewidth 1.5 pointtype 5
set linetype 3 linecolor '#009e73' linewidth 1.5 pointtype 9
set linetype 4 linecolor '#777777' linewidth 1.5 pointtype 2
set border 3 linecolor '#555555'
set tics nomirror
set grid linetype 1 linecolor '#e4e4e4' linewidth 1
set key top left reverse Left
set logscale y
