"""The posefold command. Modules here import the numerical libraries only once a command runs."""
