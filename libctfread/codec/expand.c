/* One function for each library that decompresses. */
#include "libctfread/codec/expand.h"

#include "config.h"

static inline enum expand_result verdict(struct expansion *job, bool ended, size_t room_left) {
  job->out_size = job->capacity - room_left;
  if (ended)
    return EXPAND_DONE;
  return room_left ? EXPAND_CORRUPT : EXPAND_FULL;
}

#ifdef HAVE_CODEC_BZIP2
#include <bzlib.h>

static enum expand_result expand_bzip2(struct expansion *job) {
  unsigned size = job->capacity;
  int status =
      BZ2_bzBuffToBuffDecompress((char *)job->out, &size, (char *)job->in, job->in_size, 0, 0);
  if (status != BZ_OK)
    return status == BZ_OUTBUFF_FULL ? EXPAND_FULL : EXPAND_CORRUPT;
  return verdict(job, true, job->capacity - size);
}
#endif

#ifdef HAVE_CODEC_ZLIB
#define ZLIB_CONST
#include <zlib.h>

static enum expand_result expand_gzip(struct expansion *job) {
  enum { GZIP_WRAPPER = 16 };
  z_stream stream = {.next_in = job->in,
                     .avail_in = job->in_size,
                     .next_out = job->out,
                     .avail_out = job->capacity};
  if (inflateInit2(&stream, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
    return EXPAND_CORRUPT;
  bool ended = inflate(&stream, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&stream);
  return verdict(job, ended, stream.avail_out);
}
#endif

#ifdef HAVE_CODEC_XZ
#include <lzma.h>

static enum expand_result expand_xz(struct expansion *job) {
  lzma_stream stream = LZMA_STREAM_INIT;
  if (lzma_stream_decoder(&stream, EXPANDED_MAX, 0) != LZMA_OK)
    return EXPAND_CORRUPT;
  stream.next_in = job->in;
  stream.avail_in = job->in_size;
  stream.next_out = job->out;
  stream.avail_out = job->capacity;
  bool ended = lzma_code(&stream, LZMA_FINISH) == LZMA_STREAM_END;
  size_t room_left = stream.avail_out;
  lzma_end(&stream);
  return verdict(job, ended, room_left);
}
#endif

#ifdef HAVE_CODEC_ZSTD
#include <zstd.h>
#include <zstd_errors.h>

static enum expand_result expand_zstd(struct expansion *job, void **cache) {
  if (!*cache && !(*cache = ZSTD_createDCtx()))
    return EXPAND_CORRUPT;
  size_t size = ZSTD_decompressDCtx(*cache, job->out, job->capacity, job->in, job->in_size);
  if (ZSTD_isError(size))
    return ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall ? EXPAND_FULL : EXPAND_CORRUPT;
  return verdict(job, true, job->capacity - size);
}
#endif

enum expand_result expand(enum compression scheme, struct expansion *job, void **cache) {
  switch (scheme) {
#ifdef HAVE_CODEC_BZIP2
  case COMPRESSION_BZIP2:
    return expand_bzip2(job);
#endif
#ifdef HAVE_CODEC_ZLIB
  case COMPRESSION_GZIP:
    return expand_gzip(job);
#endif
#ifdef HAVE_CODEC_XZ
  case COMPRESSION_XZ:
    return expand_xz(job);
#endif
#ifdef HAVE_CODEC_ZSTD
  case COMPRESSION_ZSTD:
    return expand_zstd(job, cache);
#endif
  default:
    (void)job, (void)cache;
    return EXPAND_CORRUPT;
  }
}

void expand_free(void *cache) {
#ifdef HAVE_CODEC_ZSTD
  ZSTD_freeDCtx(cache);
#endif
  (void)cache;
}
