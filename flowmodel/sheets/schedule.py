from flowmodel.sheets.schedules.schedule_reader import read_schedule

__all__ = ["read_schedule"]
