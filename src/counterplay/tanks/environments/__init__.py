"""The tank game behind Gymnasium's and PettingZoo's interfaces. All three are thin shells over `Battles`."""
