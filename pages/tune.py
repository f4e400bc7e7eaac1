"""Which policy would have kept it?"""

from ctxcore.ui import frame, panels, sliders, tune

work = frame.open_page("Tune")
recorded, replayed = work.recorded(), work.replayed()

frame.lead(work, tune.summary(recorded.report, replayed.report))
tune.side_by_side(recorded.report, replayed.report, "Replayed")
sliders.policy_sliders(work)
panels.tiles(replayed.report, before=recorded.report)
tune.what_it_cuts(work, replayed)
