"""What people look at: plots, the replay, the report and the workbook."""
