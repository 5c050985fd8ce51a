from flowmodel.sheets.timetable_reader import read_arrivals

__all__ = ["read_arrivals"]
