"""Text as numbers, dates and unknown values: one grammar each, for every reader and front end."""
