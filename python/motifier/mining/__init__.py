"""The miner of density-aware patterns."""
