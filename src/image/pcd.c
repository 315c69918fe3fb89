/* The Point Cloud Library's files: a header of keywords, and then text, records, or columns compressed with LZF. */
#include "core/scanner.h"
#include "image/stored_cloud.h"

#include <lzf.h>
#include <math.h>
#include <string.h>

enum { MAX_FIELDS = 64, MAX_FIELD_COUNT = 4096, POINTS_PER_CHECK = 1 << 16 };
enum { LZF_MAX_EXPANSION = 88 }; /* three bytes can stand for 264 */
enum { X, Y, Z, COLOUR, WANTED };

typedef struct {
    text_span names[MAX_FIELDS], types[MAX_FIELDS], encoding;
    double sizes[MAX_FIELDS], counts[MAX_FIELDS];
    int name_count, type_count, size_count, count_count;
    double width, height, points, viewpoint[7];
} pcd_header;

typedef struct {
    int bytes, word; /* 0 bytes: the file has no such field; its place among a line's words */
    char type;       /* F, I or U */
    size_t offset, stride;
} pcd_field;

typedef struct {
    pcd_field fields[WANTED];
    size_t record_bytes;
    int words;
} pcd_layout;

bool pcd_has_magic(const percept_file *file)
{
    text_scanner text = scanner_begin(file->bytes, MIN(file->size, 4096));
    while (scanner_find_word(&text) && *text.at == '#') {
        text_span comment = scanner_rest(&text);
        if (memmem(comment.start, comment.length, ".PCD", strlen(".PCD")))
            return true;
    }
    text_span word = scanner_word(&text);
    return span_is(word, "VERSION") || span_is(word, "FIELDS");
}

static int read_words(text_scanner *text, text_span *words)
{
    int count = 0;
    for (text_span word; count < MAX_FIELDS && (word = scanner_word(text)).length > 0;)
        words[count++] = word;
    return count;
}

/* NAN for a word that is none. */
static int read_numbers(text_scanner *text, double *numbers, int room)
{
    text_span words[MAX_FIELDS];
    int count = read_words(text, words);
    for (int i = 0; i < MIN(count, room); i++)
        numbers[i] = span_number(words[i], &numbers[i]) ? numbers[i] : NAN;
    return count;
}

/* Leaves the scanner at the data. */
static percept_status parse_header(text_scanner *text, pcd_header *header, percept_error *error)
{
    *header = (pcd_header){.width = -1, .height = 1, .points = -1, .viewpoint[3] = 1};
    while (header->encoding.length == 0 && scanner_find_word(text)) {
        text_span word = scanner_word(text);
        if (span_is(word, "FIELDS") || span_is(word, "COLUMNS"))
            header->name_count = read_words(text, header->names);
        else if (span_is(word, "TYPE"))
            header->type_count = read_words(text, header->types);
        else if (span_is(word, "SIZE"))
            header->size_count = read_numbers(text, header->sizes, MAX_FIELDS);
        else if (span_is(word, "COUNT"))
            header->count_count = read_numbers(text, header->counts, MAX_FIELDS);
        else if (span_is(word, "WIDTH") || span_is(word, "HEIGHT"))
            read_numbers(text, span_is(word, "WIDTH") ? &header->width : &header->height, 1);
        else if (span_is(word, "POINTS"))
            read_numbers(text, &header->points, 1);
        else if (span_is(word, "VIEWPOINT"))
            read_numbers(text, header->viewpoint, COUNT_OF(header->viewpoint));
        else if (span_is(word, "DATA"))
            header->encoding = scanner_word(text);
        scanner_next_line(text);
    }
    if (header->encoding.length == 0)
        return FAIL(error, PERCEPT_BAD_FILE, "the PCD is cut short: its header has no DATA line");
    header->width = header->width == -1 ? header->points : header->width;
    bool is_whole = header->width == floor(header->width) && header->height == floor(header->height);
    if (!is_whole || !(header->width >= 0 && header->height >= 0 && header->width + header->height < 1e18) ||
        (header->points != -1 && header->points != header->width * header->height))
        return FAIL(error, PERCEPT_BAD_FILE, "the PCD's POINTS is not its WIDTH times its HEIGHT");
    return PERCEPT_OK;
}

/* PCL's OpenNI grabber writes half a turn about x, for its viewer's sake, though the points are in the optical frame.
 */
static percept_status check_viewpoint(const double pose[7], percept_error *error)
{
    bool is_at_origin = fabs(pose[0]) + fabs(pose[1]) + fabs(pose[2]) < 1e-4;
    if (is_at_origin && fabs(pose[5]) + fabs(pose[6]) + MIN(fabs(pose[3]), fabs(pose[4])) < 1e-4)
        return PERCEPT_OK;
    return FAIL(error, PERCEPT_BAD_FRAME,
                "the PCD's VIEWPOINT is %g %g %g %g %g %g %g, so its points are not in the camera's optical frame; "
                "transform them into that, and write VIEWPOINT 0 0 0 1 0 0 0",
                pose[0], pose[1], pose[2], pose[3], pose[4], pose[5], pose[6]);
}

static percept_status find_layout(const pcd_header *header, pcd_layout *layout, percept_error *error)
{
    static const char *const names[] = {"x", "y", "z", "rgb", "rgba"};
    *layout = (pcd_layout){0};
    if (header->name_count == MAX_FIELDS || header->size_count != header->name_count ||
        header->type_count != header->name_count || (header->count_count && header->count_count != header->name_count))
        return FAIL(error, PERCEPT_BAD_FILE,
                    "the PCD needs a SIZE, TYPE and COUNT for each of its FIELDS, of which it may have %d",
                    MAX_FIELDS - 1);
    for (int i = 0; i < header->name_count; i++) {
        double size = header->sizes[i], count = header->count_count ? header->counts[i] : 1;
        char type = *header->types[i].start;
        bool is_known = size == 4 || size == 8 ? type == 'F' || type == 'I' || type == 'U'
                                               : (size == 1 || size == 2) && (type == 'I' || type == 'U');
        if (!is_known || !(count >= 1 && count <= MAX_FIELD_COUNT))
            return FAIL(error, PERCEPT_BAD_FILE, "the PCD's field %d has an unknown TYPE, SIZE or COUNT", i + 1);
        for (size_t k = 0; k < COUNT_OF(names); k++) {
            if (span_is(header->names[i], names[k]) && (k < COLOUR || size == 4))
                layout->fields[MIN(k, COLOUR)] =
                    (pcd_field){(int)size, layout->words, type, layout->record_bytes, (size_t)size * (size_t)count};
        }
        layout->words += (int)count;
        layout->record_bytes += (size_t)size * (size_t)count;
    }
    if (!layout->fields[X].bytes || !layout->fields[Y].bytes || !layout->fields[Z].bytes)
        return FAIL(error, PERCEPT_BAD_FILE, "the PCD has no FIELDS x, y and z");
    return PERCEPT_OK;
}

static void unpack_colour(uint32_t packed, uint8_t *rgb)
{
    for (int c = 0; c < 3; c++)
        rgb[c] = (uint8_t)(packed >> (16 - 8 * c));
}

/* A packed colour is printed as a whole number, or as the float that has its bits. */
static uint32_t printed_colour(double value)
{
    float real = (float)value;
    uint32_t bits;
    memcpy(&bits, &real, sizeof bits);
    return value == floor(value) && fabs(value) <= UINT32_MAX ? (uint32_t)(int64_t)value : bits;
}

static percept_status read_text(percept_job *job, text_scanner *text, const pcd_layout *layout, stored_cloud *cloud)
{
    size_t count = (size_t)cloud->width * cloud->height;
    for (size_t i = 0; i < count; i++, scanner_next_line(text)) {
        TRY(i % POINTS_PER_CHECK ? PERCEPT_OK : job_check(job));
        if (!scanner_find_word(text))
            return JOB_FAIL(job, PERCEPT_BAD_FILE, "the PCD is cut short: it has %zu of %zu points", i, count);
        for (int word = 0; word < layout->words; word++) {
            double value;
            TRY(scanner_number(text, &value, &job->error));
            for (int k = X; k <= Z; k++) {
                if (layout->fields[k].word == word)
                    cloud->xyz[3 * i + k] = (float)value;
            }
            if (cloud->rgb && layout->fields[COLOUR].word == word)
                unpack_colour(printed_colour(value), cloud->rgb + 3 * i);
        }
    }
    return PERCEPT_OK;
}

static float binary_number(const pcd_field *field, const char *bytes)
{
    union {
        float narrow;
        double wide;
        uint64_t bits;
    } value = {.bits = 0};
    if (field->type == 'F' && field->bytes == sizeof value.narrow) {
        memcpy(&value, bytes, sizeof value.narrow);
        return value.narrow;
    }
    memcpy(&value, bytes, field->bytes);
    int spare = 64 - 8 * field->bytes;
    return field->type == 'F'   ? (float)value.wide
           : field->type == 'U' ? (float)value.bits
                                : (float)((int64_t)(value.bits << spare) >> spare);
}

/* Compressed files hold each field's values together, and the others each point's. */
static void read_binary(const char *data, const pcd_layout *layout, bool by_field, stored_cloud *cloud)
{
    size_t count = (size_t)cloud->width * cloud->height;
    for (int k = X; k < (cloud->rgb ? WANTED : COLOUR); k++) {
        const pcd_field *field = &layout->fields[k];
        const char *at = data + field->offset * (by_field ? count : 1);
        for (size_t i = 0; i < count; i++, at += by_field ? field->stride : layout->record_bytes) {
            uint32_t packed;
            if (k != COLOUR) {
                cloud->xyz[3 * i + k] = binary_number(field, at);
                continue;
            }
            memcpy(&packed, at, sizeof packed);
            unpack_colour(packed, cloud->rgb + 3 * i);
        }
    }
}

static percept_status read_compressed(percept_job *job, const text_scanner *text, const pcd_layout *layout,
                                      stored_cloud *cloud)
{
    uint32_t sizes[2] = {0}; /* packed, and unpacked */
    size_t left = text->end - text->at;
    memcpy(sizes, text->at, MIN(left, sizeof sizes));
    if (left <= sizeof sizes || sizes[0] > left - sizeof sizes)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the PCD is cut short: it has %zu of %u compressed bytes", left,
                        sizes[0]);
    if (sizes[1] != layout->record_bytes * cloud->width * cloud->height || sizes[1] / LZF_MAX_EXPANSION > sizes[0] ||
        sizes[0] == 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the PCD's compressed data is not of the size that its header gives");
    char *columns = job_alloc(job, sizes[1], 1);
    if (!columns)
        return job_failure(job);
    if (lzf_decompress(text->at + sizeof sizes, sizes[0], columns, sizes[1]) != sizes[1])
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the PCD's compressed data is damaged");
    read_binary(columns, layout, true, cloud);
    job_release(job, columns);
    return PERCEPT_OK;
}

percept_status pcd_decode(percept_job *job, const percept_file *file, stored_cloud *cloud)
{
    text_scanner text = scanner_begin(file->bytes, file->size);
    pcd_header header;
    pcd_layout layout;
    TRY(parse_header(&text, &header, &job->error));
    TRY(find_layout(&header, &layout, &job->error));
    TRY(check_viewpoint(header.viewpoint, &job->error));
    TRY(cloud_allocate(job, (uint64_t)header.width, (uint64_t)header.height, layout.fields[COLOUR].bytes, cloud));
    cloud->is_integer = layout.fields[Z].type != 'F';
    if (span_is(header.encoding, "ascii"))
        return read_text(job, &text, &layout, cloud);
    if (span_is(header.encoding, "binary_compressed"))
        return read_compressed(job, &text, &layout, cloud);
    if (!span_is(header.encoding, "binary"))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the PCD's DATA is not ascii, binary or binary_compressed");
    size_t needed = layout.record_bytes * cloud->width * cloud->height;
    if ((size_t)(text.end - text.at) < needed)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the PCD is cut short: it has %td of %zu bytes of points",
                        text.end - text.at, needed);
    read_binary(text.at, &layout, false, cloud);
    return PERCEPT_OK;
}
