#include "driver/solver.h"
#include "lattice/parameters.h"

static const struct fw_key update_keys[] = {
    {"algorithm", FW_WORD, .words = "heatbath metropolis overrelaxation hmc", .preset = "heatbath",
     .help = "Over-relaxation alone keeps the action, and so samples no ensemble."},
    {"thermalize", FW_INTEGER, .range = "[0, 1e9]", .preset = "200",
     .help = "Updates before any is recorded."},
    {"count", FW_INTEGER, .range = "[1, 1e9]", .preset = "1000", .may_change = true,
     .help = "Updates that are recorded."},
    {"overrelaxation", FW_INTEGER, .range = "[0, 100]", .preset = "4",
     .help = "Sweeps of it in each update, after one of heat bath or Metropolis."},
    {"hits", FW_INTEGER, .range = "[1, 1000]", .preset = "10",
     .help = "Metropolis: proposals for each link."},
    {"epsilon", FW_NUMBER, .range = "(0, 1)",
     .help = "Metropolis: the size of a proposal; by default 0.5 / sqrt(beta), and 0.7 at most."},
    {"length", FW_NUMBER, .range = "(0, 100]", .preset = "1", .help = "HMC: the length of a trajectory."},
    {"integrator", FW_WORD, .words = "omelyan leapfrog", .preset = "omelyan",
     .help = "HMC: on every time scale."},
    {"steps", FW_INTEGER, .range = "[1, 1e6]", .may_change = true,
     .help = "HMC: steps of the outermost time scale; by default length times the fourth root of the volume, "
             "and 3.5 times that for leapfrog."},
    {"gauge_steps", FW_INTEGER, .range = "[0, 1000]", .preset = "2", .may_change = true,
     .help =
         "HMC with quarks: steps under the gauge force within each drift; 0 puts it on the quarks' scale."},
    {"hasenbusch", FW_NUMBER, .list = {1, LATTICE_MOST_TERMS - 1}, .range = "(0, 0.25)",
     .help = "HMC: falling kappas below that of the quarks, at which their determinant is split."},
    {"hasenbusch_steps", FW_INTEGER, .list = {1, LATTICE_MOST_TERMS - 1}, .range = "[0, 1000]",
     .may_change = true,
     .help = "HMC: for each of those, steps within each drift of the lighter term; 0, the default, shares "
             "its scale."},
    {"unchecked", FW_INTEGER, .range = "[0, 1e9]",
     .help =
         "HMC: the first trajectories of the thermalization, which are always accepted; by default 30 from a "
         "cold or hot start, and none from a file."},
    {"force_residual", FW_NUMBER, .range = "[1e-15, 1e-2]", .preset = "1e-7",
     .help = "HMC: the solver's residual for forces. Energies take quarks.residual."},
    {0},
};

static const struct fw_key quark_keys[] = {
    {"kappa", FW_NUMBER, .list = {1, 64}, .range = "[0, 0.25]", .required = true,
     .help = "The hopping parameter. For measuring it may be a list, which gives the results an axis."},
    {"flux", FW_INTEGER, .range = "[-1e9, 1e9]", .preset = "0",
     .help = "Whole quanta of U(1) magnetic flux through the xy plane."},
    {"time_boundary", FW_WORD, .words = "antiperiodic periodic", .preset = "antiperiodic",
     .help = "Space is periodic."},
    {"solver", FW_WORD, .words = "bicgstab cg", .preset = "bicgstab",
     .help = "BiCGStab falls back on CG where it stalls."},
    {"residual", FW_NUMBER, .range = "[1e-15, 1e-2]", .preset = "1e-10",
     .help = "|b - M x| / |b| of the whole system, in double precision."},
    {"max_iterations", FW_INTEGER, .range = "[1, 1e9]", .preset = "20000", .may_change = true,
     .help = "A solve that needs more is an error."},
    {"iterate_in", FW_WORD, .words = "half single auto", .preset = "auto", .may_change = true,
     .help = "How the iterated vectors are stored. Auto takes 16 bits on a GPU, and for a batch."},
    {"batch", FW_INTEGER | FW_WORD, .words = "auto", .range = "[1, 12]", .preset = "auto", .may_change = true,
     .help = "Sources that are solved at once. Auto takes as many as fit, up to 12 on a GPU and 4 on a CPU."},
    {0},
};

static const struct fw_key flow_keys[] = {
    {"step", FW_NUMBER, .range = "[1e-4, 0.1]", .preset = "0.02", .help = "Of the third-order integrator."},
    {"until", FW_NUMBER, .range = "[0, 100]", .preset = "1",
     .help = "The last flow time, rounded up to a whole step."},
    {0},
};

static const struct fw_key pion_keys[] = {
    {"fit", FW_INTEGER, .list = {2, 2}, .range = "[0, 4096]",
     .help = "The first and last t of the mass fit; by default Nt/4 and Nt/2."},
    {"antiquark_flux", FW_INTEGER, .range = "[-1e9, 1e9]",
     .help = "For a charged pion: the flux that its antiquark sees."},
    {0},
};

static const struct fw_key condensate_keys[] = {
    {"vectors", FW_INTEGER, .range = "[1, 1e6]", .preset = "12",
     .help = "Of Z4 noise, on each configuration."},
    {0},
};

static const struct fw_key measure_keys[] = {
    {"every", FW_INTEGER, .range = "[1, 1e9]", .preset = "1", .help = "Updates between measurements."},
    {"wilson_loops", FW_INTEGER, .list = {2, 2}, .range = "[1, 4096]", .help = "The largest R and T."},
    {"flow", FW_SECTION | FW_FLAG, .keys = flow_keys,
     .help = "E and Q along the Wilson flow, and t0 and w0."},
    {"pion", FW_SECTION | FW_FLAG, .keys = pion_keys,
     .help = "The correlator from a point source, and the mass."},
    {"condensate", FW_SECTION | FW_FLAG, .keys = condensate_keys, .help = "Re tr M^-1 / 12 V."},
    {0},
};

static const struct fw_key save_keys[] = {
    {"every", FW_INTEGER, .range = "[1, 1e9]", .preset = "100", .help = "Updates between files."},
    {"format", FW_WORD, .words = "nersc ildg", .preset = "nersc", .help = "In the precision of the links."},
    {0},
};

const struct fw_key lattice_keys[] = {
    FW_SOLVER_KEY("lattice"),
    {"size", FW_INTEGER, .list = {4, 4}, .range = "[2, 4096]",
     .help = "Even extents along x, y, z and t; a file gives its own."},
    {"start", FW_WORD | FW_FILE, .list = {1, FW_MANY}, .words = "cold hot", .preset = "cold",
     .help = "Or a NERSC or ILDG file; or a list or a pattern of them, to measure each."},
    {"beta", FW_NUMBER, .range = "[0, 1e4]", .help = "The coupling of the Wilson action. Updates need it."},
    {"twist", FW_NUMBER, .preset = "0", .unit = "radians",
     .help = "The chromomagnetic angle of the xy plaquettes at the last x."},
    {"precision", FW_WORD, .words = "single double", .preset = "double", .help = "Of the links."},
    {"seed", FW_INTEGER, .range = "[0, 9e15]", .preset = "1",
     .help = "Of all random numbers. The checksum of a starting file is mixed into it."},
    {"split", FW_INTEGER, .list = {2, 2}, .range = "[1, 4096]", .may_change = true,
     .help = "Ranks along z and t; by default those that leave the least to exchange."},
    {"update", FW_SECTION, .keys = update_keys,
     .help = "The Markov chain. Without it the start is only measured."},
    {"quarks", FW_SECTION, .keys = quark_keys,
     .help = "Wilson quarks: two dynamical flavours under HMC, else only for measuring."},
    {"measure", FW_SECTION, .keys = measure_keys,
     .help = "Beyond the plaquettes and the Polyakov loop, which every update has."},
    {"save", FW_SECTION, .keys = save_keys, .help = "Writes configurations to snapshots/."},
    {0},
};
