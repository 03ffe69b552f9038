# Its checkpoint has the masses among the test particles, as the table does.
solver: nbody
bodies: scattered.txt
softening: 0.1
end_time: 0.25
output_every: 0.125
