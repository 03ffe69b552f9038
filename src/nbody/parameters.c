#include "nbody/parameters.h"

#include "core/log.h"
#include "core/ranks.h"
#include "driver/solver.h"
#include "io/text.h"

#include <math.h>
#include <time.h>

static const double most_outputs = 1e7, most_steps = 1e15;

static const struct fw_key body_keys[] = {
    {"file", FW_FILE,
     .help = "A table of m x y z vx vy vz, in that order or under a header; or a snapshot or results.h5."},
    {"model", FW_WORD, .words = "plummer king ball box",
     .help = "Draws the bodies instead, with equal masses."},
    {"count", FW_INTEGER, .range = "[1, 16777216]", .help = "Bodies in the model."},
    {"seed", FW_INTEGER | FW_WORD, .words = "clock", .range = "[0, 9e15]", .preset = "1",
     .help = "Starts the random numbers. One taken from the clock is printed, and kept in case.yaml."},
    {"generator", FW_WORD, .words = "mwc cong shr3 kiss", .preset = "mwc", .help = "Which of Marsaglia's."},
    {"w0", FW_NUMBER, .range = "[0.1, 16]", .preset = "6", .help = "King's central potential."},
    {"size", FW_NUMBER, .range = "(0, inf)", .preset = "1",
     .help = "The ball's diameter, or the box's side, is sqrt(size * count)."},
    {"velocities", FW_WORD, .words = "virial random", .preset = "virial",
     .help = "Of the ball or box: tangential at virial_ratio, or uniform within speed."},
    {"speed", FW_NUMBER, .range = "[0, inf)", .preset = "1", .unit = "velocity",
     .help = "Random velocity components lie between -speed/2 and speed/2."},
    {"virial_ratio", FW_NUMBER, .range = "[0, inf)", .preset = "0.5",
     .help = "T/|W| at the start; 0 is cold."},
    {"mass", FW_NUMBER, .range = "(0, inf)", .unit = "mass",
     .help = "Of all bodies together; by default 1, or count for the ball and box."},
    {"half_mass_radius", FW_NUMBER, .range = "(0, inf)", .unit = "length",
     .help = "Scales the model to this; by default plummer and king have a virial radius of 1."},
    {0},
};

const struct fw_key nbody_keys[] = {
    FW_SOLVER_KEY("nbody"),
    {"bodies", FW_SECTION, .keys = body_keys, .short_for = "file", .required = true,
     .help = "A file, or a model."},
    {"G", FW_NUMBER, .range = "(0, inf)",
     .help = "The constant of gravity; by default 1, or a snapshot's own."},
    {"units", FW_WORD, .words = "henon pc_msun_myr pc_msun_kms au_msun_day",
     .help = "Sets G and labels the results. Nothing is converted."},
    {"law", FW_WORD, .words = "newton negexp", .preset = "newton",
     .help = "The potential of a unit mass: -1/r, or -(1 - exp(-r/length))/r."},
    {"length", FW_NUMBER, .range = "(0, inf)", .preset = "1", .unit = "length", .help = "Of negexp."},
    {"softening", FW_NUMBER, .range = "[0, inf)", .preset = "0", .unit = "length",
     .help = "Makes Newton's potential -1/sqrt(r^2 + softening^2)."},
    {"force_from", FW_WORD, .words = "gradient potential", .preset = "gradient",
     .help = "The exact gradient, or a central difference of the potential."},
    {"difference", FW_NUMBER, .range = "(0, inf)", .preset = "0.0009765625", .unit = "length",
     .help = "The potential is taken this far on either side."},
    {"integrator", FW_WORD, .words = "hermite leapfrog heun rk4 euler symplectic-euler", .preset = "hermite",
     .help = "Hermite gives each body its own step; the others give all the same."},
    {"eta", FW_NUMBER, .range = "[1e-8, 1]", .preset = "0.01", .may_change = true,
     .help = "Hermite's accuracy: steps go as its square root, and errors as its square."},
    {"step", FW_NUMBER, .range = "(0, inf)", .preset = "0.03125", .unit = "time",
     .help = "Of the fixed-step integrators. The last is shortened to land on end_time."},
    {"precision", FW_WORD, .words = "double single", .preset = "double",
     .help = "Of the force sums. The state and the energies are always double."},
    {"end_time", FW_NUMBER, .range = "[0, inf)", .preset = "1", .may_change = true, .unit = "time",
     .help = "0 gives forces and energies alone."},
    {"output_every", FW_NUMBER, .range = "(0, inf)", .unit = "time",
     .help = "Between rows of the series, and snapshots; by default a power of two near the dynamical time."},
    {"snapshots", FW_FLAG, .preset = "false", .help = "Writes the bodies at every output."},
    {"max_energy_error", FW_NUMBER, .range = "(0, inf]", .preset = "0.01", .may_change = true,
     .help = "Past this at an output, the run checkpoints and fails; .inf turns that off."},
    {0},
};

// The first serves where only G is given; the rest follow the key's words.
static const struct nbody_units unit_systems[] = {
    {1, "length", "mass", "time", "length/time", "that of G and the bodies"},
    {1, "length", "mass", "time", "length/time", "the N-body unit, 1/2.83 of a crossing time"},
    {4.49850215e-3, "pc", "Msun", "Myr", "pc/Myr", "1 Myr"},
    {NBODY_G_PC_MSUN_KMS, "pc", "Msun", "pc/(km/s)", "km/s", "1 pc/(km/s) = 0.977792 Myr"},
    {0.01720209895 * 0.01720209895, "au", "Msun", "day", "au/day", "1 day"},
};
enum { FIRST_PHYSICAL_WORD = 1 };

static fw_status take_seed_from_clock(struct fw_arena *arena, struct fw_node *bodies) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  int64_t seed = now.tv_sec * 1000000 + now.tv_nsec / 1000;
  FW_TRY(fw_broadcast(&seed, sizeof seed));
  return fw_set_default(arena, bodies, "seed", fw_format(arena, "%ld", seed));
}

static fw_status read_model(struct fw_arena *arena, struct fw_node *given, struct nbody_model *model) {
  struct fw_node *bodies = fw_find(given, "bodies");
  const enum nbody_shape shape = fw_word(bodies, "model");
  if (!fw_find(bodies, "count"))
    return fw_refuse("%s: bodies.count is missing; a model needs the number of its bodies", bodies->place);
  if (fw_word(given, "units") >= FIRST_PHYSICAL_WORD &&
      !(fw_find(bodies, "mass") && fw_find(bodies, "half_mass_radius")))
    return fw_refuse("%s: a model in units of %s needs bodies.mass and bodies.half_mass_radius",
                     bodies->place, fw_text(given, "units"));
  if (fw_word(bodies, "seed") == 0)
    FW_TRY(take_seed_from_clock(arena, bodies));
  if (shape != NBODY_KING)
    fw_drop_key(bodies, "w0", "the model is not king");
  if (shape < NBODY_BALL)
    fw_drop_key(bodies, "velocities", "the model has its own");
  if (shape < NBODY_BALL || fw_find(bodies, "half_mass_radius"))
    fw_drop_key(bodies, "size",
                shape < NBODY_BALL ? "the model is no ball or box" : "half_mass_radius is given");
  const bool is_random = fw_word(bodies, "velocities") == 1;
  fw_drop_key(bodies, is_random ? "virial_ratio" : "speed",
              is_random ? "the velocities are random" : "the velocities are not random");
  const double count = fw_number(bodies, "count");
  *model = (struct nbody_model){
      .shape = shape,
      .generator = fw_word(bodies, "generator"),
      .count = (int64_t)count,
      .seed = fw_integer(bodies, "seed"),
      .mass = fw_find(bodies, "mass") ? fw_number(bodies, "mass")
              : shape < NBODY_BALL    ? 1
                                      : count,
      .half_mass_radius = fw_number(bodies, "half_mass_radius"),
      .virial_ratio = fw_number(bodies, "virial_ratio"),
      .w0 = fw_number(bodies, "w0"),
      .extent = fw_find(bodies, "size") ? sqrt(fw_number(bodies, "size") * count) : 1,
      .has_random_velocities = is_random,
      .speed = fw_number(bodies, "speed"),
  };
  return FW_OK;
}

static fw_status read_start(struct fw_arena *arena, struct fw_node *given, struct nbody_settings *settings) {
  struct fw_node *bodies = fw_find(given, "bodies");
  settings->file = fw_text(bodies, "file");
  if (!settings->file == !fw_find(bodies, "model"))
    return fw_refuse("%s: bodies takes either a file or a model%s", bodies->place,
                     settings->file ? ", not both; bodies.file=null or bodies.model=null removes one" : "");
  if (!settings->file)
    return read_model(arena, given, &settings->model);
  for (const struct fw_key *key = body_keys + 1; key->name; key++)
    fw_drop_key(bodies, key->name, "the bodies come from a file");
  return FW_OK;
}

// By their series, which do not cancel.
static void set_excesses(struct nbody_law *law) {
  const double a = fmin(law->difference * law->inverse_length, NBODY_FADED);
  double term = a * a / 2;
  for (int n = 3; term > 1e-17 * law->cosh_excess; n += 2) {
    law->cosh_excess += term;
    law->sinh_excess += term / n;
    term *= a * a / (n * (n + 1));
  }
}

static fw_status read_law(struct fw_node *given, struct nbody_settings *settings) {
  const bool is_negexp = fw_word(given, "law") == 1, takes_difference = fw_word(given, "force_from") == 1;
  if (takes_difference && settings->integrator == NBODY_HERMITE)
    return fw_refuse("%s: a force from the potential has no jerk, which hermite needs; choose another "
                     "integrator, or force_from: gradient",
                     fw_place(given, "force_from"));
  fw_drop_key(given, is_negexp ? "softening" : "length",
              is_negexp ? "the law is negexp" : "the law is newton");
  if (takes_difference)
    fw_drop_key(given, "precision", "differences of the potential are always taken in double");
  else
    fw_drop_key(given, "difference", "the force is from the gradient");
  const double softening = fw_number(given, "softening");
  settings->law = (struct nbody_law){softening * softening, is_negexp ? 1 / fw_number(given, "length") : 0,
                                     fw_number(given, "difference")};
  set_excesses(&settings->law);
  settings->precision = fw_word(given, "precision") == 1 ? FW_SINGLE : FW_DOUBLE;
  return FW_OK;
}

fw_status nbody_read_settings(struct fw_arena *arena, struct fw_node *given,
                              struct nbody_settings *settings) {
  if (fw_find(given, "G") && fw_find(given, "units"))
    return fw_refuse("%s: units sets G, so give only one of them", fw_place(given, "G"));
  *settings = (struct nbody_settings){.integrator = fw_word(given, "integrator")};
  FW_TRY(read_start(arena, given, settings));
  FW_TRY(read_law(given, settings));
  if (settings->integrator == NBODY_HERMITE)
    fw_drop_key(given, "step", "hermite chooses its steps by eta");
  else
    fw_drop_key(given, "eta", "the step is fixed");
  settings->step = fw_number(given, "step");
  settings->eta = fw_number(given, "eta");
  settings->end_time = fw_number(given, "end_time");
  settings->max_energy_error = fw_number(given, "max_energy_error");
  settings->writes_snapshots = fw_flag(given, "snapshots");
  if (settings->step > 0 && settings->end_time / settings->step > most_steps)
    return fw_refuse("%s: end_time is %.3g steps away, and the limit is %g", fw_place(given, "end_time"),
                     settings->end_time / settings->step, most_steps);
  return FW_OK;
}

fw_status nbody_settle_units(struct fw_arena *arena, struct fw_node *given, double file_G,
                             const char *file_units, struct nbody_settings *settings) {
  if (!fw_find(given, "G") && !fw_find(given, "units"))
    FW_TRY(file_units ? fw_set_default(arena, given, "units", file_units)
                      : fw_set_default(arena, given, "G", fw_number_label(file_G > 0 ? file_G : 1).text));
  settings->units = unit_systems[1 + fw_word(given, "units")];
  if (fw_find(given, "G"))
    settings->units.G = fw_number(given, "G");
  if (file_G > 0 && fabs(settings->units.G / file_G - 1) > 1e-6)
    fw_warn("%s is for G = %.9g, but this case has G = %.9g; nothing is converted", settings->file, file_G,
            settings->units.G);
  return FW_OK;
}

fw_status nbody_settle_outputs(struct fw_arena *arena, struct fw_node *given, double natural_time,
                               struct nbody_settings *settings) {
  const bool is_given = fw_find(given, "output_every");
  const double wanted = is_given ? fw_number(given, "output_every") : natural_time, step = settings->step;
  settings->output_every = step > 0 ? step * fmin(fmax(round(wanted / step), 1), most_steps) : wanted;
  if (!is_given)
    FW_TRY(fw_set_default(arena, given, "output_every", fw_number_label(settings->output_every).text));
  else if (wanted < settings->end_time && fabs(settings->output_every / wanted - 1) > 1e-9)
    fw_warn("%s: output_every is no whole number of steps, so outputs come every %.9g",
            fw_place(given, "output_every"), settings->output_every);
  if (settings->end_time / settings->output_every > most_outputs)
    return fw_refuse("%s: an output every %g makes %.3g of them, and the limit is %g; raise output_every",
                     fw_place(given, is_given ? "output_every" : "end_time"), settings->output_every,
                     settings->end_time / settings->output_every, most_outputs);
  return FW_OK;
}
