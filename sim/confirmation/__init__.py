"""The certificate's predictions, held against simulated play."""
