/* POST /v1/events */
#include "daemon/receipt.h"
#include "daemon/request.h"

#include <signalbus/text.h>

void http_answer_events(struct request *request)
{
    struct intake *intake = request->daemon->context.intake;
    struct decoder *decoder = intake_borrow(intake);
    struct receipt receipt;
    struct stream *stream = &receipt.stream;

    receipt_init(&receipt, "POST /v1/events");
    decoder_feed(decoder, &stream->source, sb_text_view(request->body), true);
    if (request_submit(request, decoder, &stream->counts)) {
        uint64_t refusals = stream->source.refusals;
        bool all_bad = refusals > 0 && stream->counts.accepted + stream->counts.duplicates == 0;

        if (refusals > 0)
            intake_count_refused(intake, refusals);
        request->status = all_bad ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_OK;
        request->reply_type = TYPE_JSON;
        receipt_write(&receipt, request->reply);
    }
    intake_return(intake, decoder);
    receipt_clear(&receipt);
}
