"""What filled the window, and what was lost?"""

import streamlit as st

from ctxcore.ui import frame, overview, panels

work = frame.open_page("Overview")
recorded = work.recorded()

frame.lead(work, recorded.report.verdict)
panels.tiles(recorded.report)
if recorded.report.windows == "assumed":
    overview.what_if(work)
else:
    overview.timeline(work)

budgets, findings = st.columns(2, gap="large")
with budgets:
    overview.budgets(work)
with findings:
    panels.findings(recorded.report)

overview.ratios(recorded.report)
panels.rules(recorded.report)
overview.reading(work)
