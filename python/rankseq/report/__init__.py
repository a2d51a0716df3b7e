"""Results for people who do not use a terminal: a page for each, and one table for a cohort."""

from rankseq.report.cohort import Cohort, read_cohort
from rankseq.report.page import Page
from rankseq.report.pages import write_report

__all__ = ["Cohort", "Page", "read_cohort", "write_report"]
