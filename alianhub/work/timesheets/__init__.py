"""Time over a week or longer: `entries`, the `weeks` that lock them, and `performance`."""
