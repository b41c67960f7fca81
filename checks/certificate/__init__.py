"""The certificate: its fields, how a family gets one, and the gates that read it."""
