package io.farwire.internal.runtime.memory;

import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One lane's place in a queue of the {@link MemoryBudget}, for one large block at a time. Any thread may use it. */
public final class BudgetClaim {
    private enum State {
        IDLE,
        WAITING,
        GRANTED,
        GRANTED_OVERDRAFT,
        CLOSED
    }

    /** A block beyond the budget. The next claim of its kind can overdraw once this is released or repaid. */
    public static final class Overdraft extends Memory {
        private final Memory block;
        private final MemoryBudget budget;
        private final MemoryBudget.Queue queue;
        private final AtomicBoolean repaid = new AtomicBoolean();

        private Overdraft(Memory block, MemoryBudget budget, MemoryBudget.Queue queue) {
            super(block.slab(), block.offset(), block.capacity());
            this.block = block;
            this.budget = budget;
            this.queue = queue;
        }

        public void repay() {
            if (repaid.compareAndSet(false, true)) {
                budget.countOverdraft(queue, -1);
            }
        }

        /** Two nodes that forwarded their overdrafts to each other could receive no more. */
        @Override
        public @Nullable Memory sharable() {
            return repaid.get() ? block : null;
        }

        @Override
        protected void recycle() {
            block.release();
            repay();
        }
    }

    long bytes;
    boolean urgent;

    private final MemoryPool pool;
    private final MemoryBudget budget;
    private final MemoryBudget.Queue queue;
    private final Runnable onGranted;
    private volatile State state = State.IDLE;

    /** @param onGranted runs on any thread, under the budget's lock, so it may only wake somebody */
    public BudgetClaim(MemoryPool pool, MemoryBudget.Use use, Runnable onGranted) {
        this.pool = pool;
        this.budget = pool.budget();
        this.queue = budget.queue(use);
        this.onGranted = onGranted;
    }

    /** Takes a block if it fits the budget and nobody waits for one, and otherwise returns null. */
    public @Nullable Memory takeIfSpare(long length) {
        return queue.hasWaiters ? null : pool.takeIfSpare(length);
    }

    /**
     * Takes a block, or returns null and joins the queue. Once it has been granted, the caller must ask again or
     * {@link #withdraw}.
     *
     * @param mayOverdraw whether the block will be passed on, rather than only stored, once it is full
     */
    public @Nullable Memory take(long length, boolean mayOverdraw) {
        Memory spare = state == State.IDLE ? takeIfSpare(length) : null;
        if (spare != null) {
            return spare;
        }
        long wanted = MemoryPool.blockBytes(length);
        boolean overdraft;
        synchronized (budget) {
            if (state == State.GRANTED && wanted > bytes) {
                withdraw();
            }
            if (state == State.IDLE || (state == State.WAITING && (wanted > bytes || urgent != mayOverdraw))) {
                bytes = state == State.IDLE ? wanted : Math.max(bytes, wanted);
                urgent = mayOverdraw;
                queue.waiting.add(this);
                state = State.WAITING;
                budget.serve();
            }
            if (!isGranted()) {
                return null;
            }
            overdraft = state == State.GRANTED_OVERDRAFT;
            state = State.IDLE;
            budget.credit(bytes - wanted);
        }
        return overdraft ? overdraw(length) : pool.takeCharged(length);
    }

    /** Takes a block that cannot wait, as an overdraft if it does not fit. */
    public Memory takeAnyway(long length) {
        Memory spare = pool.takeIfSpare(length);
        if (spare != null) {
            return spare;
        }
        budget.countOverdraft(queue, 1);
        budget.charge(MemoryPool.blockBytes(length));
        return overdraw(length);
    }

    private Memory overdraw(long length) {
        Memory block = null;
        try {
            block = pool.takeCharged(length);
            return new Overdraft(block, budget, queue);
        } catch (RuntimeException | Error failure) {
            if (block != null) {
                block.release();
            }
            budget.countOverdraft(queue, -1);
            throw failure;
        }
    }

    void grant(boolean overdraft) {
        state = overdraft ? State.GRANTED_OVERDRAFT : State.GRANTED;
        onGranted.run();
    }

    public boolean isWaiting() {
        return state == State.WAITING;
    }

    /** Whether it waits for a block that the application would take at once. */
    public boolean isWaitingUrgently() {
        return isWaiting() && urgent;
    }

    public boolean isGranted() {
        State now = state;
        return now == State.GRANTED || now == State.GRANTED_OVERDRAFT;
    }

    /** Leaves the queue, or gives back what was granted. */
    public void withdraw() {
        if (state != State.IDLE) {
            leave(State.IDLE);
        }
    }

    /** Gives back a grant that has not been taken up, but keeps a place in the queue. */
    public void forfeit() {
        synchronized (budget) {
            if (isGranted()) {
                leave(State.IDLE);
            }
        }
    }

    /** Withdraws for good, so that a late caller cannot hold the queue up. */
    public void close() {
        leave(State.CLOSED);
    }

    private void leave(State next) {
        synchronized (budget) {
            State before = state;
            state = before == State.CLOSED ? before : next;
            if (before == State.WAITING) {
                queue.waiting.remove(this);
                budget.serve();
            } else if (before == State.GRANTED || before == State.GRANTED_OVERDRAFT) {
                budget.credit(bytes);
                budget.countOverdraft(queue, before == State.GRANTED ? 0 : -1);
            }
        }
    }
}
