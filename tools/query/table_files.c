/* Writes all tables in one pass. Each file is a series of gzip members, and is open only while one
 * is added, since there may be more tables than descriptors. */
#include "tools/query/table_files.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/pack/compress.h"
#include "tools/query/scan.h"
#include "tools/util/files.h"
#include "tools/util/json.h"
#include "tools/util/message.h"

enum { MEMBER_SIZE = 256 << 10, HELD_MOST = 16 << 20, STEM_MOST = 200 };

struct table_file {
  char *name; /* NULL for a table with no file. */
  struct output held;
  uint64_t rows;
};

struct writer {
  const char *folder;
  struct dataset dataset;
  struct table_file *files; /* By the index of their table. */
  size_t held_size;
  struct compressor *compressor;
  struct dict names;
};

static void make_empty_folder(const char *path) {
  DIR *folder = make_folders(path) ? opendir(path) : NULL;
  if (!folder)
    die(EXIT_FAILED, "%s: %m", path);
  for (const struct dirent *entry; (entry = readdir(folder));)
    if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
      die(EXIT_FAILED, "%s: not empty; name a new folder for the tables", path);
  closedir(folder);
}

/* "app:tick" has app.tick.jsonl.gz. */
static struct table_file *file_for(struct writer *writer, const struct relation *relation) {
  struct table_file *file = &writer->files[relation->index];
  if (file->name)
    return file;
  char stem[STEM_MOST + 1] = "_";
  for (size_t i = 0; i < STEM_MOST && relation->name[i]; i++) {
    char c = relation->name[i];
    stem[i] = (char)(isalnum((uint8_t)c) ? c : c == ':' && i ? '.' : '_');
  }
  out_open_memory(&file->held);
  file->name = formatted("%s.jsonl.gz", unique_name(&writer->names, stem));
  return file;
}

static void flush(struct writer *writer, struct table_file *file) {
  char *path = path_join(writer->folder, file->name);
  int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  const char *at = file->held.buffer;
  if (fd < 0)
    die(EXIT_FAILED, "%s: %m", path);
  do {
    size_t left = file->held.at - at, piece = left < HELD_MOST ? left : HELD_MOST, size;
    const uint8_t *packed = compressor_run(writer->compressor, at, piece, &size);
    if (!packed)
      die(EXIT_FAILED, "%s: zlib could not compress it", path);
    if (!write_all(fd, packed, size))
      die(EXIT_FAILED, "%s: %m", path);
    at += piece;
  } while (at < file->held.at);
  if (close(fd) != 0)
    die(EXIT_FAILED, "%s: %m", path);
  free(path);
  writer->held_size -= at - file->held.buffer;
  out_close(&file->held);
  out_open_memory(&file->held);
}

static void add_row(struct writer *writer, struct scan *scan, const struct relation *relation) {
  struct table_file *file = file_for(writer, relation);
  struct output *out = &file->held;
  struct json json = {.out = out};
  size_t before = out_length(out);
  json_object(&json, NULL);
  for (size_t i = 0; i < relation->width; i++) {
    struct datum datum = scan_value(scan, i);
    bool becomes_text = relation->attributes[i].type == DATUM_MIXED && is_integer_datum(datum.type);
    json_item(&json, relation->attributes[i].name);
    if (becomes_text)
      out_char(out, '"');
    out_json_datum(out, datum);
    if (becomes_text)
      out_char(out, '"');
  }
  json_end_line(&json);
  file->rows++;
  writer->held_size += out_length(out) - before;
  if (out_length(out) >= MEMBER_SIZE)
    flush(writer, file);
  for (size_t i = 0; writer->held_size > HELD_MOST && i < writer->dataset.catalog.relations.count;
       i++)
    if (writer->files[i].held.at > writer->files[i].held.buffer)
      flush(writer, &writer->files[i]);
}

/* The schema */

static const char *type_name(const struct attribute *column) {
  enum datum_type type = column->type;
  return type == DATUM_SIGNED     ? "BIGINT"
         : type == DATUM_UNSIGNED ? "UBIGINT"
         : type == DATUM_REAL     ? "DOUBLE"
         : column->mixes_signs    ? "DECIMAL(20, 0)"
                                  : "VARCHAR";
}

static void describe(struct json *json, const struct relation *relation,
                     const struct table_file *file) {
  json->gap = "\n  ";
  json_object(json, NULL);
  json_text(json, "name", relation->name);
  json_text(json, "file", file->name);
  json_unsigned(json, "rows", file->rows);
  json_object(json, "columns");
  for (size_t i = 0; i < relation->width; i++)
    json_text(json, relation->attributes[i].name, type_name(&relation->attributes[i]));
  json_end_object(json);
  json_end_object(json);
}

static void declare(struct output *sql, const struct relation *relation) {
  out_text(sql, "CREATE TABLE IF NOT EXISTS ");
  out_identifier(sql, relation->name);
  for (size_t i = 0; i < relation->width; i++) {
    out_text(sql, i ? ", " : " (");
    out_identifier(sql, relation->attributes[i].name);
    out_format(sql, " %s", type_name(&relation->attributes[i]));
  }
  out_text(sql, ");\n");
}

static void write_schema(const struct writer *writer) {
  const struct dataset *dataset = &writer->dataset;
  char *paths[] = {path_join(writer->folder, "schema.json"),
                   path_join(writer->folder, "schema.sql")};
  struct output out, sql;
  struct json json = {.out = &out};
  out_open(&out, paths[0]);
  out_open(&sql, paths[1]);
  json_object(&json, NULL);
  json_bool(&json, "exact", !dataset->is_inexact);
  json_array(&json, "notes");
  DICT_EACH(const char, note, dataset->notes)
    json_text(&json, NULL, dict_key(note));
  json_end_array(&json);
  json_array(&json, "tables");
  DICT_EACH(const struct relation, relation, dataset->catalog.relations)
    if (writer->files[relation->index].name) {
      describe(&json, relation, &writer->files[relation->index]);
      declare(&sql, relation);
    }
  json_end_array(&json);
  json_end_line(&json);
  out_close(&sql);
  out_close(&out);
  free(paths[0]);
  free(paths[1]);
}

int export_tables(const char *path, const struct pass_flags *typed, const char *folder) {
  if (!folder || !strcmp(folder, "-"))
    die(EXIT_USAGE, "--to tables: it writes several files; name a folder for them with -o");
  if (compression_schemes[COMPRESSION_GZIP].absent)
    die(EXIT_FAILED, "--to tables: %s", compression_schemes[COMPRESSION_GZIP].absent);
  struct writer writer = {.folder = folder, .compressor = compressor_open(COMPRESSION_GZIP, 0)};
  const struct dict *relations = &writer.dataset.catalog.relations;
  dataset_open(&writer.dataset, path, typed);
  make_empty_folder(folder);
  writer.files = must_have(calloc(relations->count, sizeof *writer.files));
  for (int kind = 0; kind < ALL_EVENTS; kind++)
    file_for(&writer, relations->records[kind]);
  const struct request all = request_for(NULL);
  struct scan *scan = scan_open(&writer.dataset, &all);
  for (const struct relation *relation; (relation = scan_next(scan));)
    add_row(&writer, scan, relation);
  scan_close(scan);
  struct table_file *end = writer.files + relations->count;
  for (struct table_file *file = writer.files; file < end; file++)
    if (file->name && (!file->rows || file->held.at > file->held.buffer))
      flush(&writer, file);
  write_schema(&writer);
  for (struct table_file *file = writer.files; file < end; file++) {
    if (file->name)
      out_close(&file->held);
    free(file->name);
  }
  free(writer.files);
  dict_free(&writer.names);
  compressor_close(writer.compressor);
  return dataset_close(&writer.dataset);
}
