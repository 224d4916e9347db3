"""The version of rocwise."""

VERSION = "0.3.0"
