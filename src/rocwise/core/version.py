"""The version of rocwise."""

VERSION = "0.1.0"
