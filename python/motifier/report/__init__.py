"""Plots that draw on an ``ax`` (`motifier.report.plots`), and the pages that hold them."""
