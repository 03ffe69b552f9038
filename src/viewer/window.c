#include "viewer/modes.h"

#include "core/counts.h"
#include "core/log.h"
#include "io/files.h"
#include "viewer/snapshots.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define FRAME_SECONDS (1.0 / 40) // that drawing may take while the view moves
#define REST_SECONDS 0.3         // without a move, after which all bodies are drawn
enum { LEAST_SAMPLE = 4096 };

// A thread that reads one snapshot. Until it is done, the rest is its own.
struct reader {
  pthread_t thread;
  atomic_bool is_done;
  struct viewer_snapshots snapshots;
  enum viewer_move move;
  bool has_moved;
  fw_status status;
  char message[FW_MESSAGE_BYTES];
};

static struct {
  struct viewer_canvas *canvas;
  struct viewer_camera first_camera;
  struct reader reader;
  bool is_reading, is_paused, is_at_end, is_move_asked, needs_drawing, needs_saving;
  enum viewer_move asked_move;
  int64_t number, sample, drawn;
  double read_at, moved_at, cursor[2];
  int64_t moving_frames, moving_bodies;
  double moving_seconds;
} view = {.needs_drawing = true, .sample = 16 * LEAST_SAMPLE, .read_at = -INFINITY, .moved_at = -INFINITY};

static void note_move(void) {
  view.needs_drawing = true;
  view.moved_at = glfwGetTime();
}

static void turn(int axis, double degrees) {
  viewer_turn(&view.canvas->camera, axis, degrees);
  note_move();
}

static void zoom(double factor) {
  view.canvas->camera.zoom = fmin(fmax(view.canvas->camera.zoom * factor, 0x1p-30), 0x1p30);
  note_move();
}

static void ask_for(enum viewer_move move, bool pauses) {
  view.asked_move = move;
  view.is_move_asked = true;
  view.is_paused = pauses;
}

// By character, so that + and Z are found on any keyboard.
static void on_character(GLFWwindow *window, unsigned character) {
  struct viewer_camera *camera = &view.canvas->camera;
  if (character == 'z' || character == 'Z')
    turn(2, character == 'z' ? 1 : -1);
  else if (character == '+' || character == '=' || character == '-')
    zoom(character == '-' ? 0.5 : 2);
  else if (character == 's')
    camera->space = camera->space == VIEWER_POSITIONS ? VIEWER_VELOCITIES : VIEWER_POSITIONS;
  else if (character == 'r')
    *camera = view.first_camera;
  else if (character == ' ')
    view.is_paused = !view.is_paused;
  else if (character == ',' || character == '.')
    ask_for(character == ',' ? VIEWER_PREVIOUS : VIEWER_NEXT, true);
  view.needs_saving |= character == 'p';
  view.needs_drawing = true;
}

static void on_key(GLFWwindow *window, int key, int code, int action, int modifiers) {
  if (action == GLFW_RELEASE)
    return;
  if (key == GLFW_KEY_UP || key == GLFW_KEY_DOWN)
    turn(0, key == GLFW_KEY_DOWN ? 1 : -1);
  else if (key == GLFW_KEY_LEFT || key == GLFW_KEY_RIGHT)
    turn(1, key == GLFW_KEY_RIGHT ? 1 : -1);
  else if (key == GLFW_KEY_HOME || key == GLFW_KEY_END)
    ask_for(key == GLFW_KEY_HOME ? VIEWER_FIRST : VIEWER_LAST, view.is_paused);
  else if (key == GLFW_KEY_ESCAPE)
    glfwSetWindowShouldClose(window, true);
}

static void on_cursor(GLFWwindow *window, double x, double y) {
  const double degrees_a_pixel = 0.4;
  if (glfwGetMouseButton(window, GLFW_MOUSE_BUTTON_LEFT) == GLFW_PRESS) {
    turn(1, (x - view.cursor[0]) * degrees_a_pixel);
    turn(0, (y - view.cursor[1]) * degrees_a_pixel);
  }
  view.cursor[0] = x;
  view.cursor[1] = y;
}

static void on_wheel(GLFWwindow *window, double across, double along) {
  zoom(exp2(along / 4));
}

static void on_exposure(GLFWwindow *window) {
  view.needs_drawing = true;
}

static void on_resize(GLFWwindow *window, int width, int height) {
  view.canvas->width = (int)fw_max(width, 1);
  view.canvas->height = (int)fw_max(height, 1);
  note_move();
}

static void *read_snapshot(void *context) {
  struct reader *reader = context;
  reader->status = viewer_move(&reader->snapshots, reader->move, &reader->has_moved);
  snprintf(reader->message, sizeof reader->message, "%s", fw_message());
  reader->is_done = true;
  glfwPostEmptyEvent();
  return NULL;
}

static double next_reading(double rate) {
  const bool is_held =
      view.is_reading || (view.is_paused && view.canvas->bodies.count && !view.is_move_asked);
  return is_held ? HUGE_VAL : view.is_move_asked ? 0 : view.read_at + (view.is_at_end ? 0.2 : 1 / rate);
}

static fw_status start_reading(void) {
  view.reader.move = view.is_move_asked ? view.asked_move : VIEWER_NEXT;
  view.reader.is_done = view.is_move_asked = false;
  view.read_at = glfwGetTime();
  const int error = pthread_create(&view.reader.thread, NULL, read_snapshot, &view.reader);
  view.is_reading = !error;
  return error ? fw_fail("cannot start a thread: %s", strerror(error)) : FW_OK;
}

static fw_status finish_reading(void) {
  const struct reader *reader = &view.reader;
  pthread_join(reader->thread, NULL);
  view.is_reading = false;
  fw_set_message("%s", reader->message);
  FW_TRY(reader->status);
  view.is_at_end = !reader->has_moved;
  if (!reader->has_moved)
    return FW_OK;
  view.number = reader->snapshots.number;
  view.needs_drawing = true;
  FW_TRY(viewer_take_bodies(view.canvas, &reader->snapshots.bodies));
  view.first_camera.half_width = view.canvas->camera.half_width;
  return FW_OK;
}

static void set_title(const char *place) {
  FW_LOCAL_ARENA(arena);
  const struct viewer_canvas *canvas = view.canvas;
  const char *state =
      fw_format(&arena, "snapshot %ld, t = %.6g, %s within %.3g%s", view.number, canvas->bodies.time,
                canvas->camera.space ? "velocities" : "positions",
                viewer_half_width(&canvas->camera, &canvas->bodies), view.is_paused ? ", paused" : "");
  glfwSetWindowTitle(canvas->window, fw_format(&arena, "%s - %s - fieldwork-view",
                                               canvas->bodies.count ? state : "waiting for bodies", place));
}

// A renderer that is too slow for all bodies gets as many as keep the view moving smoothly.
static void draw(bool is_moving) {
  const int64_t count = view.canvas->bodies.count;
  const double start = glfwGetTime();
  view.drawn = is_moving ? fw_min(view.sample, count) : count;
  viewer_draw(view.canvas, view.drawn);
  glFinish();
  const double pace = FRAME_SECONDS / (glfwGetTime() - start);
  glfwSwapBuffers(view.canvas->window);
  view.needs_drawing = false;
  if (!is_moving || !count)
    return;
  view.sample = fw_max((int64_t)((double)view.sample * fmin(fmax(pow(pace, 0.25), 0.5), 2)), LEAST_SAMPLE);
  view.sample = fw_min(view.sample, 2 * count); // some slack, so that one slow frame drops no body
  view.moving_frames++;
  view.moving_bodies += view.drawn;
  view.moving_seconds += glfwGetTime() - start;
}

static fw_status save_view(void) {
  FW_LOCAL_ARENA(arena);
  const char *path = NULL;
  for (int number = 0; !path || fw_file_bytes(path) >= 0; number++)
    path = fw_format(&arena, "view_%03d.png", number);
  FW_TRY(viewer_save_frame(view.canvas, path));
  fw_say("saved %s", path);
  return FW_OK;
}

static fw_status take_turn(const struct viewer_options *options) {
  if (view.is_reading && view.reader.is_done)
    FW_TRY(finish_reading());
  if (glfwGetTime() >= next_reading(options->rate))
    FW_TRY(start_reading());
  if (options->spin != 0)
    turn(1, options->spin);
  const bool is_moving = glfwGetTime() < view.moved_at + REST_SECONDS;
  if (view.needs_drawing || (!is_moving && view.drawn < view.canvas->bodies.count)) {
    draw(is_moving);
    set_title(options->place);
  }
  if (view.needs_saving && save_view() != FW_OK)
    fw_warn("%s", fw_message());
  view.needs_saving = false;
  const double wait = options->spin != 0 ? 0 : next_reading(options->rate) - glfwGetTime();
  glfwWaitEventsTimeout(fmin(fmax(wait, 1e-4), REST_SECONDS));
  return FW_OK;
}

fw_status viewer_show_window(struct viewer_canvas *canvas, const struct viewer_options *options) {
  view.canvas = canvas;
  view.first_camera = canvas->camera;
  view.reader.snapshots.place = options->place;
  FW_TRY(viewer_open_canvas(canvas, true));
  glfwGetFramebufferSize(canvas->window, &canvas->width, &canvas->height);
  glfwSetCharCallback(canvas->window, on_character);
  glfwSetKeyCallback(canvas->window, on_key);
  glfwSetCursorPosCallback(canvas->window, on_cursor);
  glfwSetScrollCallback(canvas->window, on_wheel);
  glfwSetWindowRefreshCallback(canvas->window, on_exposure);
  glfwSetFramebufferSizeCallback(canvas->window, on_resize);
  fw_status status = FW_OK;
  while (status == FW_OK && !glfwWindowShouldClose(canvas->window))
    status = take_turn(options);
  if (view.is_reading)
    pthread_join(view.reader.thread, NULL);
  if (view.moving_frames)
    fw_say("while moving: %.0f frames a second, of %ld bodies on average, on %s",
           (double)view.moving_frames / view.moving_seconds, view.moving_bodies / view.moving_frames,
           glGetString(GL_RENDERER));
  return status;
}
