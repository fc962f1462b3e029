package io.farwire.cli.doctor;

/**
 * One thing that the doctor has to say.
 *
 * @param text for a warning, the cause and the fix
 */
record Finding(Topic topic, boolean warning, String text) {
    /** The headings of the report, in order. */
    enum Topic {
        DEVICES("RDMA devices"),
        LIMITS("Limits"),
        SETTINGS("Settings"),
        CHOICE("What would be chosen");

        final String heading;

        Topic(String heading) {
            this.heading = heading;
        }

        Finding note(String text) {
            return new Finding(this, false, text);
        }

        Finding warning(String text) {
            return new Finding(this, true, text);
        }
    }
}
