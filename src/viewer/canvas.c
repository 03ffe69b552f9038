#include "viewer/canvas.h"

#include "io/png_file.h"

#include <math.h>

static const char vertex_shader[] =
    "#version 330 core\n"
    "layout(location = 0) in vec3 body;\n"
    "uniform vec3 right, up;\n"
    "void main() { gl_Position = vec4(dot(right, body), dot(up, body), 0, 1); }";
static const char fragment_shader[] = "#version 330 core\n"
                                      "uniform float brightness;\n"
                                      "out vec4 color;\n"
                                      "void main() { color = vec4(vec3(brightness), 1); }";

static fw_status window_failure(void) {
  const char *cause = NULL;
  glfwGetError(&cause);
  return fw_fail("cannot open an OpenGL 3.3 window: %s. Without a display, use xvfb-run and --frames",
                 cause ? cause : "no cause was given");
}

static fw_status check_opengl(const char *doing) {
  const GLenum error = glGetError();
  return error == GL_NO_ERROR ? FW_OK : fw_fail("OpenGL failed to %s, with error 0x%x", doing, error);
}

static void attach_shader(GLuint program, GLenum kind, const char *text) {
  const GLuint shader = glCreateShader(kind);
  glShaderSource(shader, 1, &text, NULL);
  glCompileShader(shader);
  glAttachShader(program, shader);
}

fw_status viewer_open_canvas(struct viewer_canvas *canvas, bool is_visible) {
  if (!glfwInit())
    return window_failure();
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_VISIBLE, is_visible);
  canvas->window = glfwCreateWindow(canvas->width, canvas->height, "fieldwork-view", NULL, NULL);
  if (!canvas->window)
    return window_failure();
  glfwMakeContextCurrent(canvas->window);
  glfwSwapInterval(1);
  canvas->program = glCreateProgram();
  attach_shader(canvas->program, GL_VERTEX_SHADER, vertex_shader);
  attach_shader(canvas->program, GL_FRAGMENT_SHADER, fragment_shader);
  glLinkProgram(canvas->program);
  glUseProgram(canvas->program);
  GLuint attributes = 0;
  glGenVertexArrays(1, &attributes);
  glBindVertexArray(attributes);
  glEnableVertexAttribArray(0);
  glGenBuffers(2, canvas->buffers);
  glEnable(GL_BLEND);
  glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_COLOR); // light adds up, and nears white without clipping
  glClearColor(0, 0, 0, 1);
  return check_opengl("start");
}

fw_status viewer_take_bodies(struct viewer_canvas *canvas, const struct viewer_bodies *bodies) {
  canvas->bodies = *bodies;
  if (canvas->camera.half_width == 0)
    canvas->camera.half_width = bodies->extent;
  for (int space = 0; space < 2; space++) {
    glBindBuffer(GL_ARRAY_BUFFER, canvas->buffers[space]);
    glBufferData(GL_ARRAY_BUFFER, bodies->count * (GLsizeiptr)sizeof(float[3]), bodies->vectors[space],
                 GL_STATIC_DRAW);
    canvas->bodies.vectors[space] = NULL;
  }
  return check_opengl("take the bodies");
}

static void set_axis(const struct viewer_canvas *canvas, const char *name, int axis, double scale) {
  const double *along = canvas->camera.axes[axis];
  glUniform3f(glGetUniformLocation(canvas->program, name), (float)(along[0] * scale),
              (float)(along[1] * scale), (float)(along[2] * scale));
}

void viewer_draw(const struct viewer_canvas *canvas, int64_t count) {
  glViewport(0, 0, canvas->width, canvas->height);
  glClear(GL_COLOR_BUFFER_BIT);
  if (count == 0)
    return;
  const struct viewer_camera *camera = &canvas->camera;
  const double side = fmin(canvas->width, canvas->height), all = (double)canvas->bodies.count;
  const double scale =
      side * canvas->bodies.reach[camera->space] / viewer_half_width(camera, &canvas->bodies);
  set_axis(canvas, "right", 0, scale / canvas->width);
  set_axis(canvas, "up", 1, scale / canvas->height);
  // Bodies are white until they crowd the pixels. Then they dim, so that a core keeps its shape.
  const double pixels_each = pow(side * camera->zoom, 2) / all;
  const double brightness = fmax(pixels_each / 8, 0.03) * all / (double)count;
  glUniform1f(glGetUniformLocation(canvas->program, "brightness"), (float)fmin(brightness, 1));
  glPointSize(all <= 100 ? 3 : all <= 2000 ? 2 : 1);
  glBindBuffer(GL_ARRAY_BUFFER, canvas->buffers[camera->space]);
  glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, 0, NULL);
  glDrawArrays(GL_POINTS, 0, (GLsizei)count);
}

fw_status viewer_save_frame(const struct viewer_canvas *canvas, const char *path) {
  FW_LOCAL_ARENA(arena);
  uint8_t *pixels = FW_NEW(&arena, uint8_t, (int64_t)4 * canvas->width * canvas->height);
  GLuint frame = 0, colors = 0;
  glGenFramebuffers(1, &frame);
  glGenRenderbuffers(1, &colors);
  glBindFramebuffer(GL_FRAMEBUFFER, frame);
  glBindRenderbuffer(GL_RENDERBUFFER, colors);
  glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, canvas->width, canvas->height);
  glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, colors);
  viewer_draw(canvas, canvas->bodies.count);
  glReadPixels(0, 0, canvas->width, canvas->height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
  glDeleteFramebuffers(1, &frame);
  glDeleteRenderbuffers(1, &colors);
  FW_TRY(check_opengl("draw a frame"));
  struct fw_png *png = NULL;
  FW_TRY(fw_png_begin(&arena, path, canvas->width, canvas->height, &png));
  for (int64_t row = canvas->height - 1; row >= 0; row--)
    FW_TRY(fw_png_write_row(png, pixels + 4 * row * canvas->width));
  return fw_png_finish(png);
}
