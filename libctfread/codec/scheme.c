/* The tables of schemes, digests, and keys as people save them. */
#include "libctfread/codec/scheme.h"

#include <string.h>

#include "config.h"

#define WITHOUT(library, package) \
  "this build of ctftrace lacks " library "; install " package " and build it again"

#ifdef HAVE_CODEC_BZIP2
#define NO_BZIP2 NULL
#else
#define NO_BZIP2 WITHOUT("libbz2, which bzip2 needs", "libbz2-dev")
#endif

#ifdef HAVE_CODEC_ZLIB
#include <zlib.h>
#define NO_ZLIB NULL
#else
#define NO_ZLIB WITHOUT("zlib, which gzip and crc32 need", "zlib1g-dev")
#endif

#ifdef HAVE_CODEC_XZ
#define NO_XZ NULL
#else
#define NO_XZ WITHOUT("liblzma, which xz needs", "liblzma-dev")
#endif

#ifdef HAVE_CODEC_ZSTD
#define NO_ZSTD NULL
#else
#define NO_ZSTD WITHOUT("libzstd, which zstd needs", "libzstd-dev")
#endif

#ifdef HAVE_CODEC_OPENSSL
#include <openssl/evp.h>
#define NO_OPENSSL NULL
#else
#define NO_OPENSSL WITHOUT("OpenSSL, which keys, md5 and sha1 need", "libssl-dev")
#endif

#define NO_SCHEME \
  { "none", "none|off|no", NULL, 0 }

const struct scheme compression_schemes[COMPRESSIONS] = {
    NO_SCHEME,
    {"bzip2", "bzip2|bz2|bzip", NO_BZIP2, 0},
    {"gzip", "gzip|gz", NO_ZLIB, 0},
    {"xz", "xz", NO_XZ, 0},
    {"zstd", "zstd|zst|zstandard", NO_ZSTD, 0},
};

const struct scheme encryption_schemes[ENCRYPTIONS] = {NO_SCHEME, {"aes", "aes", NO_OPENSSL, 0}};

const struct scheme checksum_schemes[CHECKSUMS] = {
    NO_SCHEME,
    {"md5", "md5|md-5", NO_OPENSSL, 16},
    {"sha1", "sha1|sha-1", NO_OPENSSL, 20},
    {"crc32", "crc32|crc-32|crc", NO_ZLIB, 4},
};

const char *const codec_field_names[CODEC_FIELDS] = {
    "compression_scheme", "encryption_scheme", "checksum_scheme", "codec_padding",
    "packed_size",        "plain_size",        "nonce",           "tag",
    "checksum",           "head_checksum",
};

bool is_codec_field(const char *name) {
  for (int i = 0; i < CODEC_FIELDS; i++)
    if (!strcmp(name, codec_field_names[i]))
      return true;
  return false;
}

bool digest_compute(enum checksum scheme, const void *bytes, size_t size,
                    uint8_t digest[DIGEST_MAX]) {
#ifdef HAVE_CODEC_OPENSSL
  if (scheme == CHECKSUM_MD5 || scheme == CHECKSUM_SHA1)
    return EVP_Digest(bytes, size, digest, NULL, scheme == CHECKSUM_MD5 ? EVP_md5() : EVP_sha1(),
                      NULL);
#endif
#ifdef HAVE_CODEC_ZLIB
  if (scheme == CHECKSUM_CRC32) {
    uint32_t crc = crc32_z(0, bytes, size);
    for (int i = 0; i < 4; i++)
      digest[i] = crc >> 8 * i;
    return true;
  }
#endif
  (void)scheme, (void)bytes, (void)size, (void)digest;
  return false;
}

#define REFUSED(name) \
  "OpenSSL refuses " name ", as it may in FIPS mode; set OPENSSL_CONF to a file that allows it"

const char *why_no_checksum(enum checksum scheme) {
  uint8_t digest[DIGEST_MAX];
  if (checksum_schemes[scheme].absent || !scheme || digest_compute(scheme, "", 0, digest))
    return checksum_schemes[scheme].absent;
  return scheme == CHECKSUM_MD5 ? REFUSED("md5") : REFUSED("sha1");
}

const char *why_no_encryption(enum encryption scheme) {
#ifdef HAVE_CODEC_OPENSSL
  if (scheme == ENCRYPTION_AES) {
    uint8_t digest[EVP_MAX_MD_SIZE];
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    bool is_offered = cipher && EVP_EncryptInit_ex(cipher, EVP_aes_256_gcm(), NULL, NULL, NULL) &&
                      EVP_Digest("", 0, digest, NULL, EVP_sha256(), NULL);
    EVP_CIPHER_CTX_free(cipher);
    return is_offered ? NULL : REFUSED("AES-256-GCM or SHA-256");
  }
#endif
  return encryption_schemes[scheme].absent;
}

static int hex_value(uint8_t c) {
  if (c >= '0' && c <= '9')
    return c - '0';
  c |= 0x20;
  return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* Blanks, separators and quotes; and the bytes of byte order marks, no-break spaces and UTF-16. */
static bool is_filler(uint8_t c) {
  return !c || strchr(" \t\r\n:,-\"'\xef\xbb\xbf\xff\xfe\xc2\xa0", c);
}

/* The number of hexadecimal digits in a text that has only those and filler; else 0. */
static size_t read_hex(const uint8_t *text, size_t size, uint8_t key[KEY_SIZE]) {
  size_t digits = 0;
  memset(key, 0, KEY_SIZE);
  for (size_t i = 0; i < size; i++) {
    int value = hex_value(text[i]);
    if (text[i] == '0' && digits % 2 == 0 && i + 1 < size && (text[i + 1] | 0x20) == 'x') {
      i++;
    } else if (value >= 0) {
      if (digits / 2 < KEY_SIZE)
        key[digits / 2] |= value << (digits % 2 ? 0 : 4);
      digits++;
    } else if (!is_filler(text[i])) {
      return 0;
    }
  }
  return digits;
}

const char *key_parse(const void *content, size_t size, uint8_t key[KEY_SIZE]) {
  const uint8_t *bytes = content;
  size_t digits = read_hex(bytes, size, key);
  if (digits == 2 * KEY_SIZE)
    return NULL;
  /* An editor ends a raw key with a newline. With only digits before it, it is half a hex key. */
  bool has_line_end = !digits &&
                      (size == KEY_SIZE + 1 || (size == KEY_SIZE + 2 && bytes[KEY_SIZE] == '\r')) &&
                      bytes[size - 1] == '\n';
  if (size != KEY_SIZE && !has_line_end)
    return "a key is 32 bytes, raw or as 64 hexadecimal digits; make one with `openssl rand -hex "
           "32`";
  memcpy(key, bytes, KEY_SIZE);
  return NULL;
}
