# Lagrange's triangle of equal masses, which turns once in 2 pi and is unstable after a few turns.
solver: nbody
bodies: triangle.txt
G: 1.7320508075688772
eta: 0.002
end_time: 6.283185307179586
