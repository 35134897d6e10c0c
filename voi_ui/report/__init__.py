"""The report: one offline HTML file to hand over."""
