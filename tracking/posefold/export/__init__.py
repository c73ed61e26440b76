"""Results and footage in the forms that other programs want."""
