"""The validation of predicted risks."""
