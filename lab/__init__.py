"""What all apps share: the log, lobby, seats, clock, pay, console and export."""
