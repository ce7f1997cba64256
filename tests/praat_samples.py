"""One small TextGrid, in three of the forms in which Praat 6.3 saves it."""

LONG = """\
File type = "ooTextFile"
Object class = "TextGrid"

xmin = -0.5
xmax = 0.25
tiers? <exists>
size = 2
item []:
    item [1]:
        class = "IntervalTier"
        name = "phones"
        xmin = -0.5
        xmax = 0.25
        intervals: size = 3
        intervals [1]:
            xmin = -0.5
            xmax = -0.25
            text = "ð"
        intervals [2]:
            xmin = -0.25
            xmax = 6.25e-05
            text = "ə"
        intervals [3]:
            xmin = 6.25e-05
            xmax = 0.25
            text = "k"
    item [2]:
        class = "TextTier"
        name = "notes"
        xmin = -0.5
        xmax = 0.25
        points: size = 1
        points [1]:
            number = -0.125
            mark = "item [3] ""𝄞""!"
"""

CHRONOLOGICAL = """\
"Praat chronological TextGrid text file"
-0.5 0.25   ! Time domain.
2   ! Number of tiers.
"IntervalTier" "phones" -0.5 0.25
"TextTier" "notes" -0.5 0.25

! phones:
1 -0.5 -0.25
"ð"

! phones:
1 -0.25 6.25e-05
"ə"

! notes:
2 -0.125
"item [3] ""𝄞""!"

! phones:
1 6.25e-05 0.25
"k"
"""

BINARY = bytes.fromhex(
    "6f6f42696e61727946696c65085465787447726964bfe00000000000003fd000000000000001000000020c496e74"
    "657276616c54696572000670686f6e6573bfe00000000000003fd000000000000000000003bfe0000000000000bf"
    "d0000000000000ffff000100f0bfd00000000000003f10624dd2f1a9fcffff000102593f10624dd2f1a9fc3fd000"
    "000000000000016b08546578745469657200056e6f746573bfe00000000000003fd000000000000000000001bfc0"
    "000000000000ffff000d006900740065006d0020005b0033005d00200022d834dd1e00220021"
)
