#include "core/ranks.h"
#include "io/text.h"
#include "viewer/modes.h"
#include "viewer/snapshots.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

static const char usage[] =
    "Usage: fieldwork-view DIR [options]\n"
    "Plays the snapshots of an nbody run, and follows it as it writes. DIR may also be one snapshot.\n\n"
    "  --frames FOLDER   shows no window, and writes FOLDER/frame_000000.png and on, one for each snapshot\n"
    "  --size WxH        in pixels; 512x512 by default\n"
    "  --half-width D    of the view of positions; by default it holds most of the first snapshot\n"
    "  --zoom FACTOR\n"
    "  --turn X,Y,Z      degrees about the screen's axes, in that order\n"
    "  --spin DEGREES    about the vertical, from frame to frame\n"
    "  --velocities      in place of positions\n"
    "  --rate N          snapshots a second; 10 by default\n\n"
    "  Up Down, Left Right, z Z   turn about x, y, z; so does dragging\n"
    "  + -                        zoom by 2; so does the wheel\n"
    "  s                          swaps positions and velocities\n"
    "  Space   , .   Home End     pause; step back and on; go to the first and the latest snapshot\n"
    "  r   p   Esc                resets the view; saves it as view_000.png and on; quits";

static const struct option options[] = {
    {"frames", required_argument, NULL, 'f'},
    {"size", required_argument, NULL, 's'},
    {"half-width", required_argument, NULL, 'w'},
    {"zoom", required_argument, NULL, 'z'},
    {"turn", required_argument, NULL, 't'},
    {"spin", required_argument, NULL, 'p'},
    {"velocities", no_argument, NULL, 'v'},
    {"rate", required_argument, NULL, 'r'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static fw_status parse_positive(const char *name, const char *text, double *value) {
  return fw_parse_number(fw_span_of(text), value) && *value > 0
             ? FW_OK
             : fw_refuse("--%s takes a number above 0, not '%s'", name, text);
}

static fw_status take_option(int letter, const char *name, const char *text, struct viewer_canvas *canvas,
                             struct viewer_options *chosen) {
  enum { MOST_PIXELS = 8192 };
  double values[3] = {0};
  switch (letter) {
  case 'f':
    chosen->frames = text;
    return *text ? FW_OK : fw_refuse("--frames takes a folder, not an empty name");
  case 's':
    if (!fw_parse_numbers(text, 'x', values, 2) || values[0] < 1 || values[1] < 1 ||
        values[0] > MOST_PIXELS || values[1] > MOST_PIXELS)
      return fw_refuse("--size takes WIDTHxHEIGHT, from 1 to %d pixels, not '%s'", MOST_PIXELS, text);
    canvas->width = (int)values[0];
    canvas->height = (int)values[1];
    return FW_OK;
  case 't':
    if (!fw_parse_numbers(text, ',', values, 3))
      return fw_refuse("--turn takes three angles, as in 90,0,0, not '%s'", text);
    for (int axis = 0; axis < 3; axis++)
      viewer_turn(&canvas->camera, axis, values[axis]);
    return FW_OK;
  case 'p':
    return fw_parse_number(fw_span_of(text), &chosen->spin)
               ? FW_OK
               : fw_refuse("--spin takes an angle, not '%s'", text);
  case 'v':
    canvas->camera.space = VIEWER_VELOCITIES;
    return FW_OK;
  case 'w':
    return parse_positive(name, text, &canvas->camera.half_width);
  case 'z':
    return parse_positive(name, text, &canvas->camera.zoom);
  default:
    return parse_positive(name, text, &chosen->rate);
  }
}

static fw_status perform(int argc, char **argv) {
  static struct viewer_canvas canvas = {.width = 512, .height = 512};
  canvas.camera = viewer_front_camera();
  struct viewer_options chosen = {.rate = 10};
  opterr = 0;
  for (int letter = 0, index = 0; (letter = getopt_long(argc, argv, "h", options, &index)) != -1;) {
    if (letter == 'h') {
      puts(usage);
      return FW_OK;
    }
    if (letter == '?')
      return fw_refuse("'%s' is no option, or lacks its value; see fieldwork-view --help", argv[optind - 1]);
    FW_TRY(take_option(letter, options[index].name, optarg, &canvas, &chosen));
  }
  if (optind != argc - 1 || !*argv[optind])
    return fw_refuse("give the folder of one nbody run; see fieldwork-view --help");
  chosen.place = argv[optind];
  FW_TRY(viewer_await_run(chosen.place));
  return chosen.frames ? viewer_write_frames(&canvas, &chosen) : viewer_show_window(&canvas, &chosen);
}

int main(int argc, char **argv) {
  return fw_ranks_finish(perform(argc, argv));
}
