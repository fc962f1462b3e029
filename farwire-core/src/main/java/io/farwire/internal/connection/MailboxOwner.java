package io.farwire.internal.connection;

import io.farwire.internal.connection.receive.ReceiveQueue;

/** Wakes a session for the threads that take messages from its mailbox. */
record MailboxOwner(Session session) implements ReceiveQueue.Owner {
    @Override
    public void onSpace() {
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
