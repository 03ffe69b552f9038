// The ILDG format: LIME records, of which one describes the field, one holds it and one has its checksums.
#include "lattice/formats.h"

#include "core/counts.h"

#include <endian.h>
#include <expat.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_BEGINS = 0x8000, MESSAGE_ENDS = 0x4000, RECORD_ALIGNMENT = 8, MOST_XML_BYTES = 1 << 20 };

// Big-endian.
struct lime_header {
  uint32_t magic;
  uint16_t version, flags;
  uint64_t bytes;
  char type[128];
};

// The texts of some elements of a document, wherever they lie and whatever their namespace.
struct elements {
  const char *const *names; // ends with NULL
  char texts[6][64];
  char *open;
  XML_Parser parser;
};

static void XMLCALL open_element(void *context, const XML_Char *name, const XML_Char **attributes) {
  struct elements *elements = context;
  const char *colon = strrchr(name, ':');
  elements->open = NULL;
  for (int i = 0; elements->names[i]; i++)
    if (strcmp(colon ? colon + 1 : name, elements->names[i]) == 0 && !*elements->texts[i])
      elements->open = elements->texts[i];
}

static void XMLCALL close_element(void *context, const XML_Char *name) {
  ((struct elements *)context)->open = NULL;
}

static void XMLCALL take_text(void *context, const XML_Char *text, int length) {
  struct elements *elements = context;
  const size_t room = sizeof *elements->texts - 1;
  for (int i = 0; elements->open && i < length; i++)
    if (!strchr(" \t\r\n", text[i]) && strlen(elements->open) < room)
      elements->open[strlen(elements->open)] = text[i];
}

// Its entities could expand a few bytes to millions.
static void XMLCALL stop_at_doctype(void *context, const XML_Char *name, const XML_Char *system,
                                    const XML_Char *public, int has_declarations) {
  if (has_declarations)
    XML_StopParser(((struct elements *)context)->parser, false);
}

static fw_status read_elements(const struct lattice_open_file *file, const char *type, int64_t offset,
                               int64_t bytes, struct elements *elements) {
  FW_LOCAL_ARENA(arena);
  char *text = FW_NEW(&arena, char, fw_min(bytes, MOST_XML_BYTES) + 1);
  FW_TRY(lattice_read_at(file, text, fw_min(bytes, MOST_XML_BYTES), offset));
  text += strspn(text, " \t\r\n"); // which some writers put before the declaration
  XML_Parser parser = elements->parser = XML_ParserCreate(NULL);
  if (!parser)
    return fw_fail("out of memory for an XML parser");
  XML_SetUserData(parser, elements);
  XML_SetElementHandler(parser, open_element, close_element);
  XML_SetCharacterDataHandler(parser, take_text);
  XML_SetStartDoctypeDeclHandler(parser, stop_at_doctype);
  XML_Parse(parser, text, (int)strlen(text), true);
  const enum XML_Error error = XML_GetErrorCode(parser);
  XML_ParserFree(parser);
  if (error == XML_ERROR_ABORTED)
    return fw_refuse("%s: its %s record has declarations in a DOCTYPE; it takes plain elements", file->path,
                     type);
  return error ? fw_refuse("%s: its %s record is not XML: %s", file->path, type, XML_ErrorString(error))
               : FW_OK;
}

static fw_status read_format(const struct lattice_open_file *file, int64_t offset, int64_t bytes,
                             struct lattice_file_header *header) {
  struct elements elements = {(const char *[]){"lx", "ly", "lz", "lt", "field", "precision", NULL}};
  FW_TRY(read_elements(file, "ildg-format", offset, bytes, &elements));
  const char *field = elements.texts[4], *precision = elements.texts[5];
  if (strcmp(field, "su3gauge") != 0)
    return fw_refuse("%s: its field is '%s', not su3gauge", file->path, field);
  header->real_bytes = strcmp(precision, "32") == 0 ? 4 : strcmp(precision, "64") == 0 ? 8 : 0;
  if (!header->real_bytes)
    return fw_refuse("%s: its precision is '%s'; it takes 32 or 64", file->path, precision);
  for (int axis = 0; axis < LATTICE_AXES; axis++)
    FW_TRY(lattice_parse_extent(file, elements.names[axis], fw_span_of(elements.texts[axis]),
                                &header->size[axis]));
  return FW_OK;
}

static fw_status read_checksums(const struct lattice_open_file *file, int64_t offset, int64_t bytes,
                                struct lattice_file_header *header) {
  struct elements elements = {(const char *[]){"suma", "sumb", NULL}};
  FW_TRY(read_elements(file, "scidac-checksum", offset, bytes, &elements));
  for (int i = 0; i < 2; i++)
    FW_TRY(lattice_parse_checksum(file, elements.names[i], fw_span_of(elements.texts[i]),
                                  &header->checksums[i]));
  header->has_checksum = true;
  return FW_OK;
}

fw_status lattice_read_ildg_header(const struct lattice_open_file *file, struct lattice_file_header *header) {
  int64_t data_bytes = 0;
  header->rows = 3;
  for (int64_t offset = 0; offset < file->bytes;) {
    struct lime_header record;
    FW_TRY(lattice_read_at(file, &record, sizeof record, offset));
    if (be32toh(record.magic) != LATTICE_LIME_MAGIC)
      return fw_refuse("%s: no LIME record starts at byte %ld, where one should", file->path, offset);
    offset += sizeof record;
    record.type[sizeof record.type - 1] = 0;
    if (be64toh(record.bytes) > (uint64_t)(file->bytes - offset))
      return fw_refuse("%s is too short: it ends within its %s record", file->path, record.type);
    const int64_t bytes = (int64_t)be64toh(record.bytes);
    if (strcmp(record.type, "ildg-format") == 0)
      FW_TRY(read_format(file, offset, bytes, header));
    // Where a file has further fields, the links' checksum is the first one after them.
    if (strcmp(record.type, "scidac-checksum") == 0 && !(header->has_checksum && header->data_offset))
      FW_TRY(read_checksums(file, offset, bytes, header));
    if (strcmp(record.type, "ildg-binary-data") == 0) {
      if (header->data_offset)
        return fw_refuse("%s holds several configurations; give each a file of its own", file->path);
      header->data_offset = offset;
      data_bytes = bytes;
    }
    offset += fw_round_up(bytes, RECORD_ALIGNMENT);
  }
  if (!header->real_bytes || !header->data_offset)
    return fw_refuse("%s has no %s record", file->path,
                     header->real_bytes ? "ildg-binary-data" : "ildg-format");
  if (data_bytes != lattice_file_data_bytes(header))
    return fw_refuse("%s has %ld bytes of links, and its ildg-format record calls for %ld", file->path,
                     data_bytes, lattice_file_data_bytes(header));
  return FW_OK;
}

// Without `text`, only the header of a record of `bytes` is added.
static void add_record(struct fw_arena *arena, struct fw_span *records, const char *type, int flags,
                       const char *text, int64_t bytes) {
  const size_t length = text ? strlen(text) : 0;
  struct lime_header record = {htobe32(LATTICE_LIME_MAGIC), htobe16(1), htobe16((uint16_t)flags),
                               htobe64(text ? length : (uint64_t)bytes)};
  snprintf(record.type, sizeof record.type, "%s", type);
  const size_t total =
      records->length + sizeof record + (size_t)fw_round_up((int64_t)length, RECORD_ALIGNMENT);
  char *longer = FW_NEW(arena, char, total + 1);
  stpcpy(mempcpy(mempcpy(longer, records->start, records->length), &record, sizeof record), text ? text : "");
  *records = (struct fw_span){longer, total};
}

#define XML_DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"

// With SciDAC's records, which readers that are built on QIO look for.
struct lattice_wrapping lattice_wrap_as_ildg(struct fw_arena *arena, const struct lattice_file_header *header,
                                             int64_t number) {
  const int *size = header->size;
  const char letter = header->real_bytes == 8 ? 'D' : 'F';
  struct lattice_wrapping wrapping = {fw_span_of(""), fw_span_of("")};
  add_record(arena, &wrapping.before, "scidac-private-file-xml", MESSAGE_BEGINS,
             fw_format(arena,
                       XML_DECLARATION "<scidacFile><version>1.1</version><spacetime>4</spacetime>"
                                       "<dims>%d %d %d %d </dims><volfmt>0</volfmt></scidacFile>",
                       size[0], size[1], size[2], size[3]),
             0);
  add_record(arena, &wrapping.before, "scidac-file-xml", MESSAGE_ENDS,
             XML_DECLARATION "<title>fieldwork gauge configuration</title>", 0);
  add_record(arena, &wrapping.before, "scidac-private-record-xml", MESSAGE_BEGINS,
             fw_format(arena,
                       XML_DECLARATION
                       "<scidacRecord><version>1.0</version><date>unknown</date><globaldata>0</globaldata>"
                       "<datatype>QDP_%c3_ColorMatrix</datatype><precision>%c</precision><colors>3</colors>"
                       "<typesize>%d</typesize><datacount>4</datacount></scidacRecord>",
                       letter, letter, 18 * header->real_bytes),
             0);
  add_record(arena, &wrapping.before, "scidac-record-xml", 0,
             fw_format(arena, XML_DECLARATION "<info><update>%ld</update><plaquette>%.12f</plaquette></info>",
                       number, header->plaquette),
             0);
  add_record(arena, &wrapping.before, "ildg-format", 0,
             fw_format(arena,
                       XML_DECLARATION "<ildgFormat xmlns=\"http://www.lqcd.org/ildg\"><version>1.0</version>"
                                       "<field>su3gauge</field><precision>%d</precision><lx>%d</lx><ly>%d</"
                                       "ly><lz>%d</lz><lt>%d</lt></ildgFormat>",
                       8 * header->real_bytes, size[0], size[1], size[2], size[3]),
             0);
  add_record(arena, &wrapping.before, "ildg-data-lfn", 0, fw_format(arena, "lfn://fieldwork/%ld", number), 0);
  add_record(arena, &wrapping.before, "ildg-binary-data", 0, NULL, lattice_file_data_bytes(header));
  add_record(
      arena, &wrapping.after, "scidac-checksum", MESSAGE_ENDS,
      fw_format(arena,
                XML_DECLARATION
                "<scidacChecksum><version>1.0</version><suma>%08x</suma><sumb>%08x</sumb></scidacChecksum>",
                header->checksums[0], header->checksums[1]),
      0);
  return wrapping;
}
