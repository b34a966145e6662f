"""Turns a rule into machine code and runs it on columns. It knows no model and no Mesa."""
