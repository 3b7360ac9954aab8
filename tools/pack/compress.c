/* One function for each library that compresses. Each returns the size, or 0 if it failed. */
#include "tools/pack/compress.h"

#include <stdlib.h>

#include "config.h"
#include "tools/util/message.h"

#ifdef HAVE_CODEC_BZIP2
#include <bzlib.h>
#endif
#ifdef HAVE_CODEC_ZLIB
#define ZLIB_CONST
#include <zlib.h>
#endif
#ifdef HAVE_CODEC_XZ
#include <lzma.h>
#endif
#ifdef HAVE_CODEC_ZSTD
#include <zstd.h>
#endif

/* The libraries' states are kept, since setting one up costs more than a small packet does. */
struct compressor {
  enum compression scheme;
  int level;
  uint8_t *out;
  size_t capacity;
#ifdef HAVE_CODEC_ZLIB
  z_stream gzip;
#endif
#ifdef HAVE_CODEC_XZ
  lzma_stream xz;
#endif
#ifdef HAVE_CODEC_ZSTD
  ZSTD_CCtx *zstd;
#endif
};

#ifdef HAVE_CODEC_BZIP2
static size_t run_bzip2(struct compressor *self, const void *bytes, size_t size) {
  unsigned length = self->capacity;
  int status =
      BZ2_bzBuffToBuffCompress((char *)self->out, &length, (char *)bytes, size, self->level, 0, 0);
  return status == BZ_OK ? length : 0;
}
#endif

#ifdef HAVE_CODEC_ZLIB
static size_t run_gzip(struct compressor *self, const void *bytes, size_t size) {
  enum { GZIP_WRAPPER = 16, MEMORY_LEVEL = 8 };
  z_stream *stream = &self->gzip;
  int status = stream->state
                   ? deflateReset(stream)
                   : deflateInit2(stream, self->level, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER,
                                  MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
  stream->next_in = bytes;
  stream->avail_in = size;
  stream->next_out = self->out;
  stream->avail_out = self->capacity;
  return status == Z_OK && deflate(stream, Z_FINISH) == Z_STREAM_END ? stream->total_out : 0;
}
#endif

#ifdef HAVE_CODEC_XZ
static size_t run_xz(struct compressor *self, const void *bytes, size_t size) {
  lzma_options_lzma options;
  if (lzma_lzma_preset(&options, self->level))
    return 0;
  while (options.dict_size / 2 >= size && options.dict_size / 2 >= LZMA_DICT_SIZE_MIN)
    options.dict_size /= 2;
  const lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};
  lzma_stream *stream = &self->xz;
  if (lzma_stream_encoder(stream, filters, LZMA_CHECK_CRC32) != LZMA_OK)
    return 0;
  stream->next_in = bytes;
  stream->avail_in = size;
  stream->next_out = self->out;
  stream->avail_out = self->capacity;
  return lzma_code(stream, LZMA_FINISH) == LZMA_STREAM_END ? stream->total_out : 0;
}
#endif

#ifdef HAVE_CODEC_ZSTD
static size_t run_zstd(struct compressor *self, const void *bytes, size_t size) {
  if (!self->zstd) {
    self->zstd = must_have(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_compressionLevel, self->level);
    ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_checksumFlag, 1);
  }
  size_t length = ZSTD_compress2(self->zstd, self->out, self->capacity, bytes, size);
  return ZSTD_isError(length) ? 0 : length;
}
#endif

static size_t (*const runners[COMPRESSIONS])(struct compressor *, const void *, size_t) = {
    [COMPRESSION_NONE] = NULL,
#ifdef HAVE_CODEC_BZIP2
    [COMPRESSION_BZIP2] = run_bzip2,
#endif
#ifdef HAVE_CODEC_ZLIB
    [COMPRESSION_GZIP] = run_gzip,
#endif
#ifdef HAVE_CODEC_XZ
    [COMPRESSION_XZ] = run_xz,
#endif
#ifdef HAVE_CODEC_ZSTD
    [COMPRESSION_ZSTD] = run_zstd,
#endif
};

unsigned compression_max_level(enum compression scheme) {
  return scheme == COMPRESSION_ZSTD ? 19 : scheme == COMPRESSION_NONE ? 0 : 9;
}

struct compressor *compressor_open(enum compression scheme, unsigned level) {
  struct compressor *self = must_have(calloc(1, sizeof *self));
  self->scheme = scheme;
  self->level = (int)(level ? level : scheme == COMPRESSION_ZSTD ? 3 : 1);
  return self;
}

void compressor_close(struct compressor *self) {
#ifdef HAVE_CODEC_ZLIB
  deflateEnd(&self->gzip);
#endif
#ifdef HAVE_CODEC_XZ
  lzma_end(&self->xz);
#endif
#ifdef HAVE_CODEC_ZSTD
  ZSTD_freeCCtx(self->zstd);
#endif
  free(self->out);
  free(self);
}

const uint8_t *compressor_run(struct compressor *self, const void *bytes, size_t size,
                              size_t *result_size) {
  size_t worst = size + size / 64 + 1024; /* Above the bound that each library states. */
  if (self->capacity < worst) {
    self->out = must_have(realloc(self->out, worst));
    self->capacity = worst;
  }
  *result_size = runners[self->scheme] ? runners[self->scheme](self, bytes, size) : 0;
  return *result_size ? self->out : NULL;
}
