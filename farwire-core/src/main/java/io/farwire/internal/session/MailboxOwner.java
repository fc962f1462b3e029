package io.farwire.internal.session;

/** Wakes a session for the threads that take messages from its mailbox. */
record MailboxOwner(Session session) implements Mailbox.Owner {
    @Override
    public void onRoom() {
        session.line.wake();
    }

    @Override
    public void onWanted() {
        if (session.messagesIn.awaitsBudget()) {
            session.line.wake();
        }
    }

    @Override
    public void crash(Throwable thrown) {
        session.crash(thrown);
    }
}
