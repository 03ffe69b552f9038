// A window, and all that is done in it with OpenGL.
#pragma once

#include "viewer/camera.h"

#include <GLFW/glfw3.h>
#include <stdbool.h>

struct viewer_canvas {
  GLFWwindow *window;
  int width, height; // in pixels
  struct viewer_camera camera;
  struct viewer_bodies bodies; // whose vectors are in the buffers alone
  GLuint program, buffers[2];
};

// Takes the size that the canvas has.
fw_status viewer_open_canvas(struct viewer_canvas *canvas, bool is_visible);

fw_status viewer_take_bodies(struct viewer_canvas *canvas, const struct viewer_bodies *bodies);

// Draws the first `count` bodies, about as bright together as all would be.
void viewer_draw(const struct viewer_canvas *canvas, int64_t count);

// Draws all bodies off the screen, where no other window can cover them.
fw_status viewer_save_frame(const struct viewer_canvas *canvas, const char *path);
