"""Evolution, behavior analysis, the lab, studies and reports."""
