"""Reading schedules, timetables, rosters, censuses, routings and logs from spreadsheets."""
