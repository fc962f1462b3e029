package io.farwire.verbs;

/** The provider refused a work request. Those before it in the list were posted, and will complete. */
public final class PostException extends VerbsException {
    private static final long serialVersionUID = 1;

    private final int posted;

    PostException(String call, int posted, int count, int errno) {
        super(call, " of request " + (posted + 1) + " of " + count, errno);
        this.posted = posted;
    }

    /** How many requests were accepted before the one that failed. */
    public int posted() {
        return posted;
    }
}
