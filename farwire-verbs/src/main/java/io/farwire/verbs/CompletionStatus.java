package io.farwire.verbs;

/** How a request ended: {@code enum ibv_wc_status}. Any failure also puts its queue pair in the error state. */
public enum CompletionStatus {
    SUCCESS,
    LOC_LEN_ERR,
    LOC_QP_OP_ERR,
    LOC_EEC_OP_ERR,
    LOC_PROT_ERR,
    WR_FLUSH_ERR,
    MW_BIND_ERR,
    BAD_RESP_ERR,
    LOC_ACCESS_ERR,
    REM_INV_REQ_ERR,
    REM_ACCESS_ERR,
    REM_OP_ERR,
    RETRY_EXC_ERR,
    RNR_RETRY_EXC_ERR,
    LOC_RDD_VIOL_ERR,
    REM_INV_RD_REQ_ERR,
    REM_ABORT_ERR,
    INV_EECN_ERR,
    INV_EEC_STATE_ERR,
    FATAL_ERR,
    RESP_TIMEOUT_ERR,
    GENERAL_ERR,
    UNKNOWN;

    /** The likely cause, as a phrase for a message. */
    public String explanation() {
        return switch (this) {
            case SUCCESS -> "the request succeeded";
            case LOC_LEN_ERR -> "the message is larger than the receive buffer or the port's limit";
            case LOC_QP_OP_ERR -> "the queue pair cannot perform this request";
            case LOC_PROT_ERR, LOC_ACCESS_ERR -> "a local buffer is outside its region, or has the wrong key or rights";
            case WR_FLUSH_ERR -> "the queue pair failed or was disconnected before the request ran";
            case MW_BIND_ERR -> "the window is still bound, or the region lacks the range or the rights";
            case REM_INV_REQ_ERR -> "the peer's buffer is too small, or the peer does not allow this operation";
            case REM_ACCESS_ERR -> "the remote key, range or rights are wrong";
            case REM_OP_ERR, REM_ABORT_ERR, BAD_RESP_ERR -> "the peer's card could not finish the request";
            case RETRY_EXC_ERR, RESP_TIMEOUT_ERR ->
                "the peer does not answer: it is gone, or the network drops the packets";
            case RNR_RETRY_EXC_ERR -> "the peer had no receive posted";
            default -> "the device failed; the kernel's log (dmesg) may say why";
        };
    }
}
