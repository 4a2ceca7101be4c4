"""The colours of plots, pages and animations."""

# Okabe and Ito's palette, which colour-blind readers can tell apart. Yellow is last: it is faint on white.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442"]

# A battle can have ten sides. Every tank is labelled too, so nothing rests on colour alone.
SIDE_COLOURS = [*COLOURS[:-2], "#444444", "#882255", "#999933", "#332288"]
INK, GROUND, GROUND_LINES, FLASH = "#1c2530", "#f1ede0", "#e2ddcb", "#F0E442"
