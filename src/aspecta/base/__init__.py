"""What everything uses: errors, notes, settings, names and safe output folders."""
