"""The support desk: FAQ replies, media, handoff, knowledge gaps, conflicts and topic summaries.

It reaches into answering only through `desk.SupportDesk`, which implements `TurnHooks`.
"""
