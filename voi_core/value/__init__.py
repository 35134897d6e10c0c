"""The value of one sensor set: the reduction, the partition, the boundaries and one module per method."""
