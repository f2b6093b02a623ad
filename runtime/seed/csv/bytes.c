#include "seed/csv/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/file.h"
#include "base/scope.h"
#include "base/text.h"

enum { PACKED_CHUNK = 64 << 10, GZIP_WINDOW = 16 + MAX_WBITS };

struct byte_reader {
    ingot_scope *scope;
    const char *file;
    int descriptor;
    struct stat opened_as;
    off_t offset;

    /* The rest is for a compressed file, which uses one of the first two fields. */
    z_stream *gzip;
    ZSTD_DCtx *zstd;
    char *packed; /* PACKED_CHUNK bytes */
    ZSTD_inBuffer input;
    bool in_frame; /* the file may not end here */
};

static void release(void *argument)
{
    byte_reader *self = argument;
    if (self->gzip != NULL) {
        inflateEnd(self->gzip);
    }
    ZSTD_freeDCtx(self->zstd);
    close(self->descriptor);
}

static ingot_status fail_to_read(const byte_reader *self, const char *cause)
{
    return ingot_fail_at(self->scope, (ingot_place){.file = self->file}, "file_error",
                         "cannot read \"%s\": %s", self->file, cause);
}

ingot_status bytes_open(ingot_scope *scope, const char *root, const char *file,
                        byte_reader **opened)
{
    byte_reader *self = INGOT_NEW(scope, byte_reader);
    *self = (byte_reader){.scope = scope, .file = file};
    *opened = self;
    self->descriptor = open(path_join(scope, root, file), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (self->descriptor < 0) {
        return fail_to_read(self, strerror(errno));
    }
    ingot_on_close(scope, release, self);
    if (fstat(self->descriptor, &self->opened_as) != 0 || !S_ISREG(self->opened_as.st_mode)) {
        return fail_to_read(self, "it is not a regular file");
    }
    if (text_ends_with(text_lower(scope, file), ".gz")) {
        self->gzip = INGOT_NEW(scope, z_stream);
        if (inflateInit2(self->gzip, GZIP_WINDOW) != Z_OK) {
            return fail_to_read(self, "zlib cannot start");
        }
    } else if (text_ends_with(text_lower(scope, file), ".zst")) {
        self->zstd = must_have(ZSTD_createDCtx());
    } else {
        return INGOT_OK;
    }
    self->packed = ingot_allocate(scope, PACKED_CHUNK);
    return INGOT_OK;
}

void bytes_rewind(byte_reader *self)
{
    self->offset = 0;
    self->input = (ZSTD_inBuffer){0};
    self->in_frame = false;
    if (self->gzip != NULL) {
        inflateReset(self->gzip);
    }
    if (self->zstd != NULL) {
        ZSTD_DCtx_reset(self->zstd, ZSTD_reset_session_only);
    }
}

static ingot_status check_unchanged(const byte_reader *self)
{
    struct stat now;
    if (fstat(self->descriptor, &now) != 0) {
        return fail_to_read(self, strerror(errno));
    }
    if (now.st_size != self->opened_as.st_size ||
        memcmp(&now.st_mtim, &self->opened_as.st_mtim, sizeof now.st_mtim) != 0) {
        fail_to_read(self, "it changed while it was being read");
        return ingot_hint(self->scope, "build again");
    }
    return INGOT_OK;
}

static ingot_status read_stored(byte_reader *self, char *buffer, size_t size, size_t *count)
{
    for (*count = 0; *count < size;) {
        const ssize_t more = pread(self->descriptor, buffer + *count, size - *count, self->offset);
        if (more == 0) {
            return check_unchanged(self);
        }
        if (more < 0 && errno != EINTR) {
            return fail_to_read(self, strerror(errno));
        }
        *count += more < 0 ? 0 : (size_t)more;
        self->offset += more < 0 ? 0 : more;
    }
    return INGOT_OK;
}

static ingot_status unpack_gzip(byte_reader *self, ZSTD_outBuffer *output)
{
    z_stream *stream = self->gzip;
    stream->next_in = (Bytef *)self->packed + self->input.pos;
    stream->avail_in = (uInt)(self->input.size - self->input.pos);
    stream->next_out = (Bytef *)output->dst + output->pos;
    stream->avail_out = (uInt)(output->size - output->pos);
    const int result = inflate(stream, Z_NO_FLUSH);
    self->input.pos = self->input.size - stream->avail_in;
    output->pos = output->size - stream->avail_out;
    self->in_frame = result != Z_STREAM_END;
    if (result == Z_STREAM_END) {
        /* Another member may follow, as after `cat a.gz b.gz`. */
        inflateReset(stream);
    } else if (result != Z_OK && result != Z_BUF_ERROR) {
        return fail_to_read(self, "it is damaged, or is not compressed with gzip");
    }
    return INGOT_OK;
}

static ingot_status unpack_zstd(byte_reader *self, ZSTD_outBuffer *output)
{
    const size_t result = ZSTD_decompressStream(self->zstd, output, &self->input);
    self->in_frame = result != 0;
    return ZSTD_isError(result)
               ? fail_to_read(self, "it is damaged, or is not compressed with Zstandard")
               : INGOT_OK;
}

ingot_status bytes_read(byte_reader *self, char *buffer, size_t size, size_t *count)
{
    if (self->packed == NULL) {
        return read_stored(self, buffer, size, count);
    }
    ZSTD_outBuffer output = {buffer, size, 0};
    for (*count = 0; *count < size; *count = output.pos) {
        if (self->input.pos == self->input.size) {
            self->input = (ZSTD_inBuffer){.src = self->packed};
            INGOT_TRY(read_stored(self, self->packed, PACKED_CHUNK, &self->input.size));
        }
        if (self->input.size == 0 && !self->in_frame) {
            break;
        }
        INGOT_TRY(self->gzip != NULL ? unpack_gzip(self, &output) : unpack_zstd(self, &output));
        if (self->input.size == 0 && self->in_frame && output.pos == *count) {
            return fail_to_read(self, "its compressed data is cut short");
        }
    }
    return INGOT_OK;
}
