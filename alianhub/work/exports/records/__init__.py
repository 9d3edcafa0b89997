"""The records of an export, each with the limits that hold when it is read back.

A record's names are those of its table's columns. What version 1 lacked has a default.
"""
